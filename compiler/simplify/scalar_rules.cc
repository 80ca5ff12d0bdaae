#include "compiler/simplify/scalar_rules.h"

#include <algorithm>
#include <array>
#include <vector>

#include "compiler/eval/evaluate.h"
#include "compiler/simplify/rules/rule.h"

namespace bitlathe {
namespace {

using rules::Rule;
using rules::Term;
using Kind = Term::Kind;

bool IsConstant(const Term& term) {
  if (term.kind == Kind::kOperation) return std::ranges::all_of(term.operands(), IsConstant);
  return term.kind != Kind::kAnything && term.kind != Kind::kVarying;
}

int OperationCount(const Term& term) {
  if (term.kind != Kind::kOperation || IsConstant(term)) return 0;
  int count = 1;
  for (const Term& operand : term.operands()) count += OperationCount(operand);
  return count;
}

// The pattern with its commutative operands in every order. The rewriter keeps constants on the right.
std::vector<Term> Orderings(const Term& pattern) {
  if (pattern.kind != Kind::kOperation) return {pattern};
  std::vector<std::vector<Term>> lists = {{}};
  for (const Term& operand : pattern.operands()) {
    std::vector<std::vector<Term>> longer;
    for (const Term& ordering : Orderings(operand)) {
      for (const std::vector<Term>& list : lists) longer.emplace_back(list).push_back(ordering);
    }
    lists = std::move(longer);
  }
  std::vector<Term> orderings;
  for (const std::vector<Term>& list : lists) {
    orderings.push_back(WithOperands(pattern, list));
    if (HasTrait(pattern.op, kCommutative) && !IsConstant(list[1])) {
      orderings.push_back(WithOperands(pattern, std::array{list[1], list[0]}));
    }
  }
  return orderings;
}

struct Candidate {
  const Rule* rule;
  Term pattern;
  // A result of several operations pays only if the operations that it replaces go.
  bool needs_sole_use;
};

const std::vector<Candidate>& CandidatesFor(Op op) {
  static const std::vector<std::vector<Candidate>> kByOp = [] {
    std::vector<std::vector<Candidate>> by_op(AllOps().size());
    for (const Rule& rule : rules::AllRules()) {
      for (const Term& pattern : Orderings(rule.pattern)) {
        by_op[static_cast<int>(pattern.op)].push_back({&rule, pattern, OperationCount(rule.result) > 1});
      }
    }
    return by_op;
  }();
  return kByOp[static_cast<int>(op)];
}

class Match {
 public:
  Match(Rewriter& rewriter, NodeId root) : rewriter_(rewriter), root_(root) {}

  bool Try(const Candidate& candidate) {
    bound_.fill(kNoNode);
    types_.fill(DType::kBool);
    type_is_bound_ = {false, false, false, true};
    needs_sole_use_ = candidate.needs_sole_use;
    return Bind(candidate.pattern, root_) && candidate.rule->types(types_[0], types_[1], types_[2]) &&
           ValueOf(candidate.rule->guard) != 0 && !LosesCheck(candidate.rule->result);
  }

  NodeId Build(const Term& term) {
    if (term.IsVariable()) return bound_[term.number];
    if (IsConstant(term)) return rewriter_.Splat(term.dtype(types_), ValueOf(term), rewriter_[root_].shape());
    NodeIds operands;
    for (const Term& operand : term.operands()) operands.push_back(Build(operand));
    return rewriter_.Elementwise(term.op, term.dtype(types_), std::move(operands));
  }

 private:
  bool Bind(const Term& term, NodeId id) {
    const Node& node = rewriter_[id];
    if (term.kind == Kind::kOperation && node.op != term.op) return false;
    const int slot = static_cast<int>(term.type);
    if (type_is_bound_[slot] && types_[slot] != node.dtype()) return false;
    type_is_bound_[slot] = true;
    types_[slot] = node.dtype();

    if (term.IsLiteral()) return rewriter_.SplatValue(id) == term.LiteralValue(types_);
    if (term.IsVariable()) {
      const Kind found = rewriter_.SplatValue(id) ? Kind::kConstant : Kind::kVarying;
      if (term.kind != Kind::kAnything && term.kind != found) return false;
      if (bound_[term.number] == kNoNode) bound_[term.number] = id;
      return bound_[term.number] == id;
    }
    if (needs_sole_use_ && id != root_ && rewriter_.IsShared(id)) return false;
    for (int i = 0; i < term.arity; ++i) {
      if (!Bind(term.operands()[i], node.operands[i])) return false;
    }
    return true;
  }

  // Whether the root seems constant only because of a check, which the result would leave out.
  bool LosesCheck(const Term& result) const {
    if (!rewriter_.CarriesCheck(root_) || !rewriter_.facts()[root_].OnlyValue(rewriter_[root_].dtype()))
      return false;
    if (result.IsVariable()) return !rewriter_.CarriesCheck(bound_[result.number]);
    return std::ranges::all_of(result.operands(), [&](const Term& each) { return LosesCheck(each); });
  }

  Bits ValueOf(const Term& term) const {
    if (term.IsLiteral()) return term.LiteralValue(types_);
    if (term.IsVariable()) return rewriter_.SplatValue(bound_[term.number]).value();
    const DType type = term.dtype(types_);
    if (term.kind == Kind::kOperation) {
      std::array<Bits, 3> values{};
      for (int i = 0; i < term.arity; ++i) values[i] = ValueOf(term.operands()[i]);
      DType operand_type = term.operands().back().dtype(types_);
      // Unlike the IR, a guard may compare bools.
      if (operand_type == DType::kBool && Info(term.op).type_rule == TypeRule::kBool)
        operand_type = DType::kUint8;
      return Evaluate(term.op, type, operand_type, std::span(values).first(term.arity));
    }
    const ValueFacts& facts = rewriter_.facts()[bound_[term.operands()[0].number]];
    switch (term.kind) {
      case Kind::kKnownZeros: return facts.known_zeros;
      case Kind::kKnownOnes: return facts.known_ones;
      case Kind::kLow: return static_cast<Bits>(facts.min) & AllOnes(type);
      case Kind::kHigh: return static_cast<Bits>(facts.max) & AllOnes(type);
      default: return facts.FitsIn(types_[term.number]) ? 1 : 0;
    }
  }

  Rewriter& rewriter_;
  NodeId root_;
  std::array<NodeId, rules::kVariableCount> bound_{};
  rules::Types types_{};
  std::array<bool, 4> type_is_bound_{};
  bool needs_sole_use_ = false;
};

}  // namespace

std::optional<NodeId> ApplyScalarRules(Rewriter& rewriter, NodeId id) {
  Match match(rewriter, id);
  for (const Candidate& candidate : CandidatesFor(rewriter[id].op)) {
    if (!match.Try(candidate)) continue;
    rewriter.Record(candidate.rule->name);
    return match.Build(candidate.rule->result);
  }
  return std::nullopt;
}

}  // namespace bitlathe
