#include "compiler/frontend/prelude/prelude.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <deque>
#include <utility>

#include "compiler/frontend/cite.h"
#include "compiler/frontend/text/evaluator.h"
#include "compiler/frontend/text/parser.h"

namespace bitlathe::frontend {
namespace {

constexpr std::string_view kQuotes = R"(""")";

// Takes the text between the first `open` and the next `close` off the front of `text`.
std::string_view TakeBetween(std::string_view& text, std::string_view open, std::string_view close) {
  const size_t start = text.find(open);
  const size_t end = text.find(close, start + open.size());
  BITLATHE_CHECK(start != text.npos && end != text.npos);
  const std::string_view between = text.substr(start + open.size(), end - start - open.size());
  text.remove_prefix(end + close.size());
  return between;
}

std::string OnOneLine(std::string_view lines) {
  std::string text(lines);
  absl::RemoveExtraAsciiWhitespace(&text);
  return absl::StrReplaceAll(text, {{"\n", " "}});
}

// As the table's other rows spell it.
std::string Signature(std::string_view parameters) {
  std::string text = absl::StrReplaceAll(OnOneLine(parameters), {{"\"", "'"}, {" | None", "?"}});
  if (text.ends_with(',')) text.pop_back();
  return text;
}

// A first parameter of one of these names is given the ufunc whose method was called, or the function itself.
bool IsImplicit(std::string_view parameter) { return parameter == "ufunc" || parameter == "function"; }

StatusOr<Value> Run(const Value& closure, std::string_view first_parameter, Call& call) {
  Arguments arguments = call.Converted();
  if (IsImplicit(first_parameter)) {
    const size_t end = first_parameter == "ufunc" ? call.function.rfind('.') : call.function.size();
    arguments.positional.insert(arguments.positional.begin(),
                                Symbol{call.context.Text(std::string(call.function.substr(0, end)))});
  }
  StatusOr<Value> result = Evaluator(call.context, Origin::kPrelude).CallValue(closure, std::move(arguments));
  // A look-up that fails while a shape is computed has cited its own place.
  if (result.ok() || std::string(result.status().message()).starts_with(call.context.place.Text()))
    return result;
  return IsIntrinsic(call.function) ? result : At(std::string(call.function), result.status());
}

// Parsed and run once. Calls only read it, so all threads share it.
class Prelude {
 public:
  void Add(std::string_view file_name, std::string_view text) {
    const Source& source = sources_.emplace_back(text, file_name);
    const Module& module = *modules_.emplace_back(ParseModule(source, ProgramLimits().max_steps).value());
    const Scope& globals = *Evaluator(context_, Origin::kPrelude).RunModule(module).value();

    // The syntax tree keeps neither annotations nor docstrings, so those come from the text.
    Family& family = families.emplace_back(Family{TakeBetween(text, kQuotes, kQuotes)});
    for (const Statement* statement : module.body) {
      if (statement->kind != Statement::kDef || statement->text.starts_with('_')) continue;
      std::string_view parameters = TakeBetween(text, fmt::format("\ndef {}(", statement->text), "):\n");
      const std::string_view first = statement->parameters.front().name;
      if (IsImplicit(first)) TakeBetween(parameters, first, ",");
      const std::string_view docstring = TakeBetween(text, kQuotes, kQuotes);
      const std::string_view names = docstring.substr(0, docstring.find("\n\n"));
      const Value* closure = &globals.names.at(statement->text);
      family.functions.push_back({context_.Text(OnOneLine(names)), context_.Text(Signature(parameters)),
                                  [=](Call& call) { return Run(*closure, first, call); },
                                  OnOneLine(docstring.substr(names.size()))});
    }
  }

  std::vector<Family> families;

 private:
  Context context_{ProgramLimits()};
  std::deque<Source> sources_;
  std::vector<std::unique_ptr<Module>> modules_;
};

// Not on first use: a checkpoint could then pause the thread that parses while others wait for it.
[[maybe_unused]] const auto& parsed_at_start = PreludeFamilies();

}  // namespace

const std::vector<Family>& PreludeFamilies() {
  static const Prelude& prelude = *[] {
    auto* made = new Prelude;
#define BITLATHE_PRELUDE_FILE(name, text) made->Add(name, text);
#include "compiler/frontend/prelude_files.inc"
#undef BITLATHE_PRELUDE_FILE
    return made;
  }();
  return prelude.families;
}

}  // namespace bitlathe::frontend
