#include "compiler/frontend/text/evaluator.h"

#include <algorithm>
#include <utility>

#include "compiler/frontend/limits.h"
#include "compiler/frontend/numpy/compound.h"
#include "compiler/frontend/numpy/number_watch.h"
#include "compiler/frontend/text/builtins.h"
#include "compiler/frontend/text/members.h"
#include "compiler/frontend/text/operators.h"

namespace bitlathe::frontend {
namespace {

StatusOr<Value> LookUp(std::string_view name, const Scope& innermost) {
  for (const Scope* scope = &innermost; scope != nullptr; scope = scope->parent) {
    if (const auto found = scope->names.find(name); found != scope->names.end()) return found->second;
  }
  if (name.find('.') == name.npos && IsBuiltin(name)) return Symbol{name};
  if (name == "Ellipsis") return Ellipsis{};
  if (name == "__name__") return "program";  // Not "__main__": a script's own driver is skipped.
  if (name == "np") return InvalidArgument("the name 'np' is not defined: add `import numpy as np`");
  if (name == "bl") return InvalidArgument("the name 'bl' is not defined: add `import bitlathe as bl`");
  return InvalidArgument("the name '{}' is not defined, and is no built-in that programs may use", name);
}

// np.uint8(3) and the like.
StatusOr<Value> CallType(Context& context, ElementType type, const Arguments& arguments) {
  if (arguments.positional.size() > 1 || !arguments.keywords.empty()) {
    return InvalidArgument("np.{} takes one argument", DTypeName(type.dtype));
  }
  const Value& source = arguments.positional.empty() ? 0 : arguments.positional.front();
  BITLATHE_ASSIGN(const Value array, Invoke(context, "np.asarray", {{source, type}}));
  return array.array()->rank() == 0 ? NewResult(context, array.array()->node) : array;
}

}  // namespace

void Evaluator::MoveTo(Position position) {
  if (origin_ == Origin::kPrelude) return;
  context_.place.line = position.line;
  context_.place.column = position.column;
}

template <typename Action>
auto Evaluator::Step(Position position, Action action) -> decltype(action()) {
  const Place outer = context_.place;
  MoveTo(position);
  BITLATHE_TRY(context_.Spend());
  if (++depth_ > kMaxEvaluationDepth) {
    return InvalidArgument("calls and expressions are nested past the limit of {} levels",
                           kMaxEvaluationDepth);
  }
  auto result = action();
  --depth_;
  if (result.ok()) context_.place = outer;
  return result;
}

StatusOr<const Scope*> Evaluator::RunModule(const Module& module) {
  Scope* globals = context_.Own(Scope{});
  BITLATHE_TRY(Execute(module.body, *globals).status());
  return globals;
}

// Statements.

StatusOr<Evaluator::Flow> Evaluator::Execute(const Block& block, Scope& scope) {
  for (const Statement* statement : block) {
    BITLATHE_ASSIGN(const Flow flow, Step(statement->position, [&] { return Execute(*statement, scope); }));
    if (flow != Flow::kNext) return flow;
  }
  return Flow::kNext;
}

StatusOr<Evaluator::Flow> Evaluator::Execute(const Statement& statement, Scope& scope) {
  switch (statement.kind) {
    case Statement::kIf: return ExecuteIf(statement, scope);
    case Statement::kFor: return ExecuteFor(statement, scope);
    case Statement::kWhile: return ExecuteWhile(statement, scope);
    case Statement::kBreak: return Flow::kBreak;
    case Statement::kContinue: return Flow::kContinue;
    case Statement::kRaise: return Raise(statement, scope);
    case Statement::kAssign: BITLATHE_TRY(ExecuteAssignment(statement, scope)); break;
    case Statement::kAugmented: BITLATHE_TRY(ExecuteAugmented(statement, scope)); break;
    case Statement::kDef: {
      BITLATHE_ASSIGN(scope.names[statement.text], MakeClosure(statement, scope));
      break;
    }
    case Statement::kImport: {
      const bool is_core = origin_ == Origin::kPrelude && statement.text == "core";
      BITLATHE_ASSIGN(scope.names[statement.expressions[0]->text],
                      is_core ? Value(Symbol{"core"}) : Import(context_, statement.text));
      break;
    }
    case Statement::kAssert: {
      BITLATHE_ASSIGN(const bool holds, Test(*statement.expressions[0], scope));
      if (!holds) return InvalidArgument("the assertion fails for these inputs");
      break;
    }
    case Statement::kReturn: {
      BITLATHE_ASSIGN(returned_, Evaluate(*statement.expressions[0], scope));
      last_return_ = statement.position;
      return Flow::kReturn;
    }
  }
  return Flow::kNext;
}

StatusOr<Evaluator::Flow> Evaluator::ExecuteIf(const Statement& statement, Scope& scope) {
  for (size_t i = 0; i < statement.blocks.size(); ++i) {
    BITLATHE_ASSIGN(const bool taken,
                    i == statement.expressions.size() ? true : Test(*statement.expressions[i], scope));
    if (taken) return Execute(statement.blocks[i], scope);
  }
  return Flow::kNext;
}

StatusOr<Evaluator::Flow> Evaluator::ExecuteFor(const Statement& statement, Scope& scope) {
  BITLATHE_ASSIGN(Value items, Evaluate(*statement.expressions[1], scope));
  const Array* array = items.array();
  const bool is_sequence =
      items.sequence() != nullptr && items.collection()->stands_for == Collection::kItself;
  if (!is_sequence && (array == nullptr || array->rank() == 0)) {
    BITLATHE_ASSIGN(Values keys, ToItems(context_, items));
    items = context_.Tuple(std::move(keys));
  }
  // Each item is fetched when it is reached, since the body may change the list or the array.
  for (int64_t i = 0; i < (array != nullptr ? array->shape()[0] : std::ssize(*items.sequence())); ++i) {
    BITLATHE_TRY(context_.Spend());
    BITLATHE_ASSIGN(const Value item, Item(context_, items, i));
    BITLATHE_TRY(Assign(*statement.expressions[0], item, scope));
    BITLATHE_ASSIGN(const Flow flow, Execute(statement.blocks[0], scope));
    if (flow == Flow::kReturn) return flow;
    if (flow == Flow::kBreak) break;
  }
  return Flow::kNext;
}

StatusOr<Evaluator::Flow> Evaluator::ExecuteWhile(const Statement& statement, Scope& scope) {
  while (true) {
    BITLATHE_ASSIGN(const bool holds, Test(*statement.expressions[0], scope));
    if (!holds) return Flow::kNext;
    BITLATHE_ASSIGN(const Flow flow, Execute(statement.blocks[0], scope));
    if (flow == Flow::kReturn) return flow;
    if (flow == Flow::kBreak) return Flow::kNext;
  }
}

Status Evaluator::ExecuteAssignment(const Statement& statement, Scope& scope) {
  BITLATHE_ASSIGN(const Value value, Evaluate(*statement.expressions.back(), scope));
  for (size_t i = 0; i + 1 < statement.expressions.size(); ++i) {
    if (i > 0) BITLATHE_TRY(context_.Spend());
    BITLATHE_TRY(Assign(*statement.expressions[i], value, scope));
  }
  return OkStatus();
}

Status Evaluator::ExecuteAugmented(const Statement& statement, Scope& scope) {
  const Expression& target = *statement.expressions[0];
  const auto updated = [&](const StatusOr<Value>& old) -> StatusOr<Value> {
    BITLATHE_TRY(old.status());
    BITLATHE_ASSIGN(const Value operand, Evaluate(*statement.expressions[1], scope));
    WatchOperator(context_, statement.text, *old, operand);
    return AugmentedOperator(context_, statement.text, *old, operand);
  };
  if (target.kind == Expression::kName) {
    BITLATHE_ASSIGN(scope.names[target.text], updated(LookUp(target.text, scope)));
    return OkStatus();
  }
  BITLATHE_ASSIGN(const Value object, Evaluate(target[0], scope));
  BITLATHE_ASSIGN(const Value index, Evaluate(target[1], scope));
  WatchIndex(context_, object, index);
  if (Array* array = object.array()) {
    BITLATHE_ASSIGN(const Value operand, Evaluate(*statement.expressions[1], scope));
    WatchData(context_, operand);
    return AugmentItem(context_, statement.text, *array, index, operand);
  }
  BITLATHE_ASSIGN(const Value value, updated(Item(context_, object, index)));
  return AssignItem(context_, object, index, value);
}

// A program's own line is quoted, with its message. The prelude's is not, so its message is worked out.
Status Evaluator::Raise(const Statement& statement, Scope& scope) {
  if (origin_ == Origin::kProgram) return InvalidArgument("{}", statement.text);
  const Expression& exception = *statement.expressions.at(0);
  BITLATHE_ASSIGN(const Value message, Evaluate(*exception.children.at(1), scope));
  return InvalidArgument("{}", message.as<std::string_view>());
}

StatusOr<Value> Evaluator::MakeClosure(const Statement& definition, Scope& scope) {
  Closure closure{&definition, &scope};
  BITLATHE_TRY(context_.Spend(std::ssize(definition.parameters)));
  for (const ParameterSyntax& parameter : definition.parameters) {
    std::optional<Value>& slot = closure.defaults.emplace_back();
    if (parameter.default_value == nullptr) continue;
    BITLATHE_ASSIGN(slot, Evaluate(*parameter.default_value, scope));
  }
  return context_.Own(std::move(closure));
}

Status Evaluator::Assign(const Expression& target, const Value& value, Scope& scope) {
  if (target.kind == Expression::kName) {
    scope.names[target.text] = value;
    return OkStatus();
  }
  return Step(target.position, [&]() -> Status {
    if (target.kind != Expression::kSubscript) return Unpack(target, value, scope);
    BITLATHE_ASSIGN(const Value object, Evaluate(target[0], scope));
    BITLATHE_ASSIGN(const Value index, Evaluate(target[1], scope));
    WatchIndex(context_, object, index);
    if (object.array() != nullptr) WatchData(context_, value);
    return AssignItem(context_, object, index, value);
  });
}

Status Evaluator::Unpack(const Expression& targets, const Value& value, Scope& scope) {
  BITLATHE_ASSIGN(const Values items, ToItems(context_, value));
  const bool has_star = std::ranges::count(targets.children, Expression::kStarred, &Expression::kind) > 0;
  const int64_t plain = std::ssize(targets.children) - (has_star ? 1 : 0);
  const int64_t spare = std::ssize(items) - plain;
  if (spare < 0 || (spare > 0 && !has_star))
    return InvalidArgument("cannot unpack {} values into {} names", items.size(), plain);
  auto next = items.begin();
  for (const Expression* target : targets.children) {
    if (target->kind == Expression::kStarred) {
      BITLATHE_TRY(Assign((*target)[0], context_.List(Values(next, next + spare)), scope));
      next += spare;
    } else {
      BITLATHE_TRY(Assign(*target, *next++, scope));
    }
  }
  return OkStatus();
}

// Expressions.

StatusOr<Value> Evaluator::Evaluate(const Expression& expression, Scope& scope) {
  return Step(expression.position, [&]() -> StatusOr<Value> {
    BITLATHE_ASSIGN(Value value, EvaluateKind(expression, scope));
    if (value.is<std::string_view>() && value.as<std::string_view>().size() > kMaxNameOrStringBytes) {
      return InvalidArgument("this string is past the limit of {} bytes", kMaxNameOrStringBytes);
    }
    return value;
  });
}

StatusOr<bool> Evaluator::Test(const Expression& condition, Scope& scope) {
  BITLATHE_ASSIGN(const Value value, Evaluate(condition, scope));
  return Step(condition.position, [&] {
    WatchTruth(context_, value);
    return ToTruth(context_, value);
  });
}

StatusOr<Value> Evaluator::EvaluateKind(const Expression& expression, Scope& scope) {
  switch (expression.kind) {
    case Expression::kLiteral: return expression.value;
    case Expression::kFormatString: return EvaluateFormat(expression.text, scope);
    case Expression::kName: return LookUp(expression.text, scope);
    case Expression::kTuple: return EvaluateCollection(expression, Collection::kTuple, scope);
    case Expression::kList: return EvaluateCollection(expression, Collection::kList, scope);
    case Expression::kSlice: return EvaluateCollection(expression, Collection::kSlice, scope);
    case Expression::kLambda: return MakeClosure(*expression.definition, scope);
    case Expression::kCall: return EvaluateCall(expression, scope);
    case Expression::kArithmetic:
    case Expression::kComparison:
    case Expression::kBoolean: return EvaluateRun(expression, scope);
    case Expression::kComprehension:
    case Expression::kGenerator: {
      Values items;
      BITLATHE_TRY(Comprehend(expression, 1, *context_.Own(Scope{&scope}), items));
      const bool is_lazy = expression.kind == Expression::kGenerator;
      return StandingFor(is_lazy ? Collection::kIterator : Collection::kItself,
                         context_.List(std::move(items)));
    }
    case Expression::kConditional: {
      BITLATHE_ASSIGN(const bool holds, Test(expression[0], scope));
      return Evaluate(expression[holds ? 1 : 2], scope);
    }
    case Expression::kStarred: return InvalidArgument("`*` unpacks only inside a call, a list or a tuple");
    default: break;
  }
  BITLATHE_ASSIGN(const Value first, Evaluate(expression[0], scope));
  if (expression.kind != Expression::kSubscript) WatchOperand(context_, expression.text, first);
  switch (expression.kind) {
    case Expression::kDict: return MakeDict(context_, first);
    case Expression::kAttribute: return Attribute(context_, first, expression.text);
    case Expression::kUnary: return UnaryOperator(context_, expression.text, first);
    case Expression::kSubscript: {
      BITLATHE_ASSIGN(const Value index, Evaluate(expression[1], scope));
      WatchIndex(context_, first, index);
      return Item(context_, first, index);
    }
    default: BITLATHE_UNREACHABLE();
  }
}

StatusOr<Value> Evaluator::EvaluateRun(const Expression& run, Scope& scope) {
  BITLATHE_ASSIGN(Value result, Evaluate(run[0], scope));
  Value previous = result;  // `a < b < c` means `a < b and b < c`.
  for (size_t i = 1; i < run.children.size(); ++i) {
    const std::string_view op = run[i].text;
    MoveTo(run[i].position);
    if (run.kind == Expression::kBoolean || (run.kind == Expression::kComparison && i > 1)) {
      WatchTruth(context_, result);
      BITLATHE_ASSIGN(const bool truth, ToTruth(context_, result));
      if (truth == (op == "or")) break;
    }
    BITLATHE_ASSIGN(Value operand, Evaluate(run[i][0], scope));
    const Value& left = run.kind == Expression::kComparison ? previous : result;
    if (run.kind != Expression::kBoolean) WatchOperator(context_, op, left, operand);
    BITLATHE_ASSIGN(result,
                    run.kind == Expression::kBoolean ? operand : BinaryOperator(context_, op, left, operand));
    previous = std::move(operand);
  }
  return result;
}

Status Evaluator::AppendItem(const Expression& item, Scope& scope, Values& items) {
  if (item.kind != Expression::kStarred) {
    BITLATHE_ASSIGN(items.emplace_back(), Evaluate(item, scope));
    return OkStatus();
  }
  BITLATHE_ASSIGN(const Value packed, Evaluate(item[0], scope));
  BITLATHE_ASSIGN(const Values unpacked, ToItems(context_, packed));
  items.insert(items.end(), unpacked.begin(), unpacked.end());
  return OkStatus();
}

StatusOr<Value> Evaluator::EvaluateCollection(const Expression& expression, Collection::Kind kind,
                                              Scope& scope) {
  Values items;
  for (const Expression* item : expression.children) BITLATHE_TRY(AppendItem(*item, scope, items));
  if (kind == Collection::kSlice && items.size() != 3)
    return InvalidArgument("`*` cannot unpack into a slice");
  return context_.Collect(kind, std::move(items));
}

Status Evaluator::Comprehend(const Expression& comprehension, size_t clause, Scope& scope, Values& items) {
  if (clause == comprehension.children.size()) return AppendItem(comprehension[0], scope, items);
  const Expression& header = comprehension[clause];
  return Step(header.position, [&]() -> Status {
    if (header.kind == Expression::kIf) {
      BITLATHE_ASSIGN(const bool holds, Test(header[0], scope));
      return holds ? Comprehend(comprehension, clause + 1, scope, items) : OkStatus();
    }
    BITLATHE_ASSIGN(const Value source, Evaluate(header[1], scope));
    BITLATHE_ASSIGN(const Values candidates, ToItems(context_, source));
    for (const Value& candidate : candidates) {
      BITLATHE_TRY(Assign(header[0], candidate, scope));
      BITLATHE_TRY(Comprehend(comprehension, clause + 1, scope, items));
    }
    return OkStatus();
  });
}

// Enough for the names of outputs and types: f"plane{i}", f"u{size}".
StatusOr<Value> Evaluator::EvaluateFormat(std::string_view text, const Scope& scope) {
  std::string result;
  for (size_t open = text.find('{'); open != text.npos; open = text.find('{')) {
    const size_t close = text.find('}', open);
    const StatusOr<Value> field = LookUp(text.substr(open + 1, close - open - 1), scope);
    if (close == text.npos || !field.ok())
      return InvalidArgument("each field of an f-string must be one defined name");
    WatchData(context_, *field);
    BITLATHE_ASSIGN(const std::string spelled, Spell(context_, *field));
    BITLATHE_TRY(context_.Spend(std::ssize(spelled) + static_cast<int64_t>(close)));
    result.append(text.substr(0, open)).append(spelled);
    text.remove_prefix(close + 1);
  }
  BITLATHE_TRY(context_.Spend(std::ssize(text)));
  return context_.Text(result.append(text));
}

// Calls.

StatusOr<Value> Evaluator::EvaluateCall(const Expression& call, Scope& scope) {
  BITLATHE_ASSIGN(const Value function, Evaluate(call[0], scope));
  Arguments arguments;
  for (const Expression* argument : std::span(call.children).subspan(1)) {
    if (argument->kind != Expression::kKeyword) {
      BITLATHE_TRY(AppendItem(*argument, scope, arguments.positional));
      continue;
    }
    BITLATHE_ASSIGN(const Value value, Evaluate((*argument)[0], scope));
    if (!argument->text.empty()) {
      arguments.keywords.emplace_back(argument->text, value);
      continue;
    }
    const Collection* dict = value.collection();
    if (!IsKind(value, Collection::kDict) || !std::ranges::all_of(dict->keys, &Value::is<std::string_view>)) {
      return InvalidArgument("`**` needs a dict whose keys are strings, not {}", Describe(value));
    }
    BITLATHE_TRY(context_.Spend(std::ssize(dict->keys)));
    for (size_t i = 0; i < dict->keys.size(); ++i)
      arguments.keywords.emplace_back(dict->keys[i].as<std::string_view>(), dict->items[i]);
  }
  return CallValue(function, std::move(arguments));
}

StatusOr<Value> Evaluator::CallValue(const Value& function, Arguments arguments) {
  if (function.is<const Closure*>()) return CallClosure(*function.as<const Closure*>(), std::move(arguments));
  if (function.is<ElementType>()) return CallType(context_, function.as<ElementType>(), arguments);
  if (function.compound_type() != nullptr && arguments.positional.size() == 1 && arguments.keywords.empty()) {
    BITLATHE_ASSIGN(const Value array, Invoke(context_, "np.asarray", {{arguments.positional[0], function}}));
    return array.compound()->shape().empty() ? Item(context_, array, context_.Tuple({})) : array;
  }
  if (function.is<Symbol>()) {
    const auto& [name, receiver] = function.as<Symbol>();
    if (receiver != nullptr) arguments.positional.insert(arguments.positional.begin(), *receiver);
    if (IsInLibrary(name) || IsIntrinsic(name)) return Invoke(context_, name, arguments);
    WatchCall(context_, name, arguments);
    if (IsBuiltin(name)) return CallBuiltin(context_, name, arguments);
  }
  return InvalidArgument("cannot call {}", Describe(function));
}

StatusOr<Value> Evaluator::CallClosure(const Closure& closure, Arguments arguments) {
  const Statement& definition = *closure.definition;
  // Each keyword is looked for among all the parameters.
  BITLATHE_TRY(context_.Spend(std::ssize(definition.parameters) * (1 + std::ssize(arguments.keywords) / 16)));
  std::vector<std::string_view> names;
  Values gathered;
  Values& positional = arguments.positional;
  for (const ParameterSyntax& parameter : definition.parameters) {
    if (parameter.gathers && positional.size() > names.size()) {
      gathered.assign(positional.begin() + std::ssize(names), positional.end());
      positional.resize(names.size());
    }
    names.push_back(parameter.name);
  }
  BITLATHE_ASSIGN(const auto matched, MatchArguments(definition.text, names, arguments));

  Scope& locals = *context_.Own(Scope{closure.scope});
  for (size_t i = 0; i < names.size(); ++i) {
    std::optional<Value> value = matched[i] ? matched[i] : closure.defaults[i];
    if (definition.parameters[i].gathers) value = context_.Tuple(gathered);
    if (!value) return InvalidArgument("{} needs the argument '{}'", definition.text, names[i]);
    locals.names[names[i]] = *value;
  }
  BITLATHE_ASSIGN(const Flow flow, Execute(definition.blocks[0], locals));
  if (flow == Flow::kReturn) return returned_;
  last_return_ = definition.position;
  return None{};
}

}  // namespace bitlathe::frontend
