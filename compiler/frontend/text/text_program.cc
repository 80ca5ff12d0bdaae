// Program text as a Program: finds the entry point, calls it and names its results.
#include "compiler/frontend/text/text_program.h"

#include <algorithm>
#include <utility>

#include "compiler/frontend/cite.h"
#include "compiler/frontend/numpy/compound.h"
#include "compiler/frontend/text/evaluator.h"
#include "compiler/frontend/text/parser.h"

namespace bitlathe::frontend {
namespace {

// Flattens the sequences in a returned sequence, so that `return y, bl.top_k(x, 3)` has three
// outputs. A sequence of Python numbers inside one, such as a shape, stays one vector.
Status Flatten(Context& context, const Values& items, int depth, Values& flat) {
  if (depth > kMaxSyntaxDepth) return InvalidArgument("the result is nested past {} levels", kMaxSyntaxDepth);
  for (const Value& item : items) {
    BITLATHE_TRY(context.Spend());
    if (item.sequence() != nullptr && !std::ranges::all_of(*item.sequence(), &Value::IsNumber)) {
      BITLATHE_TRY(Flatten(context, *item.sequence(), depth + 1, flat));
    } else {
      flat.push_back(item);
    }
  }
  return OkStatus();
}

Status AddOutputs(Context& context, const Value& result) {
  if (result.is<None>() || (result.collection() != nullptr && result.collection()->items.empty())) {
    return InvalidArgument("the entry point returns nothing: return an array, a sequence of them or a dict");
  }
  if (IsKind(result, Collection::kDict)) {
    const Collection& dict = *result.collection();
    for (size_t i = 0; i < dict.keys.size(); ++i) {
      const Value& key = dict.keys[i];
      if (!key.is<std::string_view>() || key.as<std::string_view>().empty()) {
        return InvalidArgument("an output's name must be a string that is not empty, not {}", Describe(key));
      }
      BITLATHE_TRY(AddResult(context, std::string(key.as<std::string_view>()), dict.items[i]));
    }
    return OkStatus();
  }
  if (result.sequence() == nullptr) return AddResult(context, "output", result);
  Values flat;
  BITLATHE_TRY(Flatten(context, *result.sequence(), 0, flat));
  for (size_t i = 0; i < flat.size(); ++i)
    BITLATHE_TRY(AddResult(context, fmt::format("output{}", i), flat[i]));
  return OkStatus();
}

class TextProgram : public Program {
 public:
  TextProgram(std::string_view text, std::string_view file_name, const ProgramLimits& limits)
      : Program(limits), source_(text, file_name) {}

  Status Parse(std::string_view entry_point) {
    BITLATHE_ASSIGN(module_, ParseModule(source_, limits().max_steps));
    std::string defined;
    for (const Statement* statement : module_->body) {
      if (statement->kind != Statement::kDef) continue;
      if (entry_point.empty() || statement->text == entry_point) entry_ = statement;
      defined.append(defined.empty() ? "" : ", ").append(statement->text);
    }
    if (entry_ != nullptr) return OkStatus();
    if (defined.empty())
      return source_.Refusal({}, "the file defines no function: a program is a `def` that returns arrays");
    return source_.Refusal(
        {}, fmt::format("there is no function '{}': the file defines {:.200}", entry_point, defined));
  }

  std::string_view entry_point() const { return entry_->text; }

  std::vector<std::string> input_names() const override {
    std::vector<std::string> names;
    for (const ParameterSyntax& parameter : entry_->parameters) {
      if (parameter.default_value == nullptr && !parameter.gathers) names.emplace_back(parameter.name);
    }
    return names;
  }

  // Twice each part of the tree covers the lists and strings that it owns.
  int64_t memory_bytes() const override {
    const size_t tree =
        module_->expressions.size() * sizeof(Expression) + module_->statements.size() * sizeof(Statement);
    return static_cast<int64_t>(2 * (source_.text().size() + tree) + source_.file_name().size());
  }

 private:
  Status Build(Context& context, std::span<const Argument> arguments) const override {
    context.place = {source_.file_name(), entry_->position.line, entry_->position.column};
    Status status = Run(context, arguments);
    // A look-up that fails while a shape is computed has named its own place.
    const std::string cause(status.message());
    if (status.ok() || cause.starts_with(fmt::format("{}:", source_.file_name()))) return status;
    return source_.Refusal({context.place.line, context.place.column}, cause, status.code());
  }

  Status CheckNames(std::span<const Argument> arguments) const {
    for (const Argument& argument : arguments) {
      if (std::ranges::count(entry_->parameters, argument.name, &ParameterSyntax::name) > 0) continue;
      std::string known;
      for (const ParameterSyntax& parameter : entry_->parameters)
        known.append(known.empty() ? "" : ", ").append(parameter.name);
      return InvalidArgument("{} has no input '{}': it takes ({})", entry_->text, argument.name, known);
    }
    for (const std::string& name : input_names()) {
      if (std::ranges::count(arguments, name, &Argument::name) == 0) {
        return InvalidArgument("the input '{}' of {} is missing", name, entry_->text);
      }
    }
    return OkStatus();
  }

  Status Run(Context& context, std::span<const Argument> arguments) const {
    BITLATHE_ASSIGN(const Values inputs, context.AddInputs(arguments));
    BITLATHE_TRY(CheckNames(arguments));
    Arguments by_name;
    for (size_t i = 0; i < inputs.size(); ++i) by_name.keywords.emplace_back(arguments[i].name, inputs[i]);

    Evaluator evaluator(context);
    BITLATHE_ASSIGN(const Scope* globals, evaluator.RunModule(*module_));
    BITLATHE_ASSIGN(const Value result,
                    evaluator.CallValue(globals->names.at(entry_->text), std::move(by_name)));
    context.place = {source_.file_name(), evaluator.last_return().line, evaluator.last_return().column};
    return AddOutputs(context, result);
  }

  Source source_;
  std::unique_ptr<Module> module_;
  const Statement* entry_ = nullptr;
};

}  // namespace
}  // namespace bitlathe::frontend

namespace bitlathe {

StatusOr<std::shared_ptr<const Program>> ParseProgramText(std::string_view text, std::string_view file_name,
                                                          std::string_view entry_point,
                                                          const ProgramLimits& limits) {
  if (file_name.empty()) file_name = "<program>";
  if (std::max(file_name.size(), entry_point.size()) > frontend::kMaxFileNameBytes) {
    return InvalidArgument("the name of the file or of the entry point is past the limit of {} bytes",
                           frontend::kMaxFileNameBytes);
  }
  if (text.size() > limits.max_bytes) {
    return frontend::PastLimit(
        "{}: the text is past the limit of {} bytes (--max-program-bytes): pass large tables as inputs",
        file_name, limits.max_bytes);
  }
  auto program = std::make_shared<frontend::TextProgram>(text, file_name, limits);
  BITLATHE_TRY(program->Parse(entry_point));
  return program;
}

std::string_view EntryPointName(const Program& program) {
  const auto* text = dynamic_cast<const frontend::TextProgram*>(&program);
  return text != nullptr ? text->entry_point() : "";
}

}  // namespace bitlathe
