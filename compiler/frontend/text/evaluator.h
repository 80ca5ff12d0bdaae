// Runs program text once, on arrays that stand for graph nodes. Loops unroll and calls are inlined.
#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/text/syntax.h"

namespace bitlathe::frontend {

struct Scope {
  const Scope* parent = nullptr;
  std::map<std::string_view, Value> names;
};

struct Closure {
  const Statement* definition;
  const Scope* scope;
  std::vector<std::optional<Value>> defaults;  // One for each parameter.
};

// Whose text is running. The prelude's never moves the place, so a refusal cites the program's own line.
enum class Origin : uint8_t { kProgram, kPrelude };

// A failure's message has no place in it: `context.place` is left at the innermost culprit.
class Evaluator {
 public:
  explicit Evaluator(Context& context, Origin origin = Origin::kProgram)
      : context_(context), origin_(origin) {}

  // Runs a file's top level.
  StatusOr<const Scope*> RunModule(const Module& module);

  StatusOr<Value> CallValue(const Value& function, Arguments arguments);

  // Of the `return` that ran last.
  Position last_return() const { return last_return_; }

 private:
  // How a statement ends.
  enum class Flow : uint8_t { kNext, kBreak, kContinue, kReturn };

  // Runs `action` as one step, one level deeper, at `position`.
  template <typename Action>
  auto Step(Position position, Action action) -> decltype(action());
  void MoveTo(Position position);

  StatusOr<Flow> Execute(const Block& block, Scope& scope);
  StatusOr<Flow> Execute(const Statement& statement, Scope& scope);
  StatusOr<Flow> ExecuteIf(const Statement& statement, Scope& scope);
  StatusOr<Flow> ExecuteFor(const Statement& statement, Scope& scope);
  StatusOr<Flow> ExecuteWhile(const Statement& statement, Scope& scope);
  Status ExecuteAssignment(const Statement& statement, Scope& scope);
  Status ExecuteAugmented(const Statement& statement, Scope& scope);
  Status Raise(const Statement& statement, Scope& scope);
  StatusOr<Value> MakeClosure(const Statement& definition, Scope& scope);
  Status Assign(const Expression& target, const Value& value, Scope& scope);
  Status Unpack(const Expression& targets, const Value& value, Scope& scope);

  StatusOr<Value> Evaluate(const Expression& expression, Scope& scope);
  StatusOr<Value> EvaluateKind(const Expression& expression, Scope& scope);
  StatusOr<bool> Test(const Expression& condition, Scope& scope);
  StatusOr<Value> EvaluateRun(const Expression& run, Scope& scope);
  StatusOr<Value> EvaluateCollection(const Expression& expression, Collection::Kind kind, Scope& scope);
  StatusOr<Value> EvaluateCall(const Expression& call, Scope& scope);
  StatusOr<Value> EvaluateFormat(std::string_view text, const Scope& scope);
  Status AppendItem(const Expression& item, Scope& scope, Values& items);
  Status Comprehend(const Expression& comprehension, size_t clause, Scope& scope, Values& items);
  StatusOr<Value> CallClosure(const Closure& closure, Arguments arguments);

  Context& context_;
  Origin origin_;
  int depth_ = 0;
  Value returned_;
  Position last_return_;
};

}  // namespace bitlathe::frontend
