// Every scalar rule lowers a measure, so rewriting ends. A constant measures 0, any other leaf at least 1,
// and an operation its weight plus a positive multiple of its operands' measures. That grows with each
// operand, so a rule that lowers the measure of a term lowers that of everything around it.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>

#include "tests/simplify/prover.h"

namespace bitlathe::rules {
namespace {

// A linear function of the variables' measures, with the constant part last.
using Measure = std::array<int, kVariableCount + 1>;

int Weight(Op op) {
  switch (op) {
    case Op::kNot:
    case Op::kNeg: return 2;
    case Op::kEq:
    case Op::kNe: return 3;
    case Op::kAdd:
    case Op::kLe:
    case Op::kCast: return 5;
    case Op::kSub:
    case Op::kBitcast: return 6;
    case Op::kMul:
    case Op::kFloorDiv:
    case Op::kMod:
    case Op::kSelect: return 8;
    default: return 4;
  }
}

// Work counts double beneath an operation on several varying operands, and beneath a right shift or a
// division. So moving a constant operation outwards past either of those is progress.
int Multiple(Op op, int varying_operands) {
  constexpr std::array kScaling = {Op::kShr, Op::kFloorDiv};
  return (std::ranges::count(kScaling, op) > 0 ? 2 : 1) * (varying_operands > 1 ? 2 : 1);
}

// The bits of `constants` say which of the variables that match anything have matched a constant.
Measure MeasureOf(const Term& term, unsigned constants) {
  Measure measure{};
  if (term.kind == Term::Kind::kVarying ||
      (term.kind == Term::Kind::kAnything && (constants >> term.number & 1) == 0)) {
    measure[term.number] = 1;
  }
  if (term.kind != Term::Kind::kOperation) return measure;
  int varying = 0;
  for (const Term& operand : term.operands()) {
    const Measure part = MeasureOf(operand, constants);
    if (part != Measure{}) ++varying;
    for (int i = 0; i < measure.size(); ++i) measure[i] += part[i];
  }
  if (varying == 0) return measure;  // It folds.
  for (int& each : measure) each *= Multiple(term.op, varying);
  measure.back() += Weight(term.op);
  return measure;
}

// Such a pattern never meets a node: the operation has been folded first.
bool HasConstantOperation(const Term& term, unsigned constants) {
  if (term.kind != Term::Kind::kOperation) return false;
  return MeasureOf(term, constants) == Measure{} ||
         std::ranges::any_of(term.operands(),
                             [&](const Term& each) { return HasConstantOperation(each, constants); });
}

// Ties are broken by the number of shifts whose constant count is out of range.
bool BringsACountIntoRange(const Rule& rule) {
  if (rule.pattern.op != Op::kShr || rule.result.op != Op::kShr) return false;
  const Rule claim("", !InRange(rule.pattern.operands()[1]) && InRange(rule.result.operands()[1]), yes,
                   rule.guard);
  Prover prover;
  return std::ranges::none_of(TypesOf(rule),
                              [&](const Types& types) { return prover.Refute(claim, types).has_value(); });
}

bool GoesDownhill(const Rule& rule) {
  bool ties = false;
  for (unsigned constants = 0; constants < 1U << kVariableCount; ++constants) {
    if (HasConstantOperation(rule.pattern, constants)) continue;
    const Measure before = MeasureOf(rule.pattern, constants);
    const Measure after = MeasureOf(rule.result, constants);
    // If no variable counts for more, the drop is least when each measures 1.
    int drop = before.back() - after.back();
    for (int i = 0; i < kVariableCount; ++i) {
      if (after[i] > before[i]) return false;
      drop += before[i] - after[i];
    }
    if (drop < 0) return false;
    ties = ties || drop == 0;
  }
  return !ties || BringsACountIntoRange(rule);
}

TEST(Termination, EveryRuleLowersTheMeasure) {
  for (const Rule& rule : AllRules()) EXPECT_TRUE(GoesDownhill(rule)) << rule.name;
}

TEST(Termination, RulesThatCouldLoopAreCaught) {
  EXPECT_FALSE(GoesDownhill({"commute", x + y, y + x}));
  EXPECT_FALSE(GoesDownhill({"distribute", x & (y | z), (x & y) | (x & z)}));
  EXPECT_FALSE(GoesDownhill({"trade constants", (x + c) + y, (x + y) + c}));
  EXPECT_FALSE(GoesDownhill({"clamp for ever", x >> c, x >> Min(c, width - 1)}));
}

}  // namespace
}  // namespace bitlathe::rules
