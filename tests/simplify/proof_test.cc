#include <gtest/gtest.h>

#include <array>
#include <random>
#include <set>

#include "compiler/analysis/value_facts.h"
#include "compiler/eval/evaluate.h"
#include "compiler/simplify/narrowing.h"
#include "tests/random_graphs/random_graph.h"
#include "tests/simplify/prover.h"

namespace bitlathe::rules {
namespace {

std::string Describe(const Rule& rule, const Types& types) {
  return fmt::format("{} with T={} U={} V={}", rule.name, DTypeName(types[0]), DTypeName(types[1]),
                     DTypeName(types[2]));
}

TEST(Proofs, EveryRuleHoldsForEveryIntegerAndBoolType) {
  Prover prover;
  for (const Rule& rule : AllRules()) {
    for (const Types& types : TypesOf(rule)) {
      ASSERT_TRUE(IsWellTyped(rule.result, types)) << Describe(rule, types);
      ASSERT_EQ(rule.result.dtype(types), rule.pattern.dtype(types)) << Describe(rule, types);
      if (!InvolvesFloats(types))
        EXPECT_EQ(prover.Refute(rule, types), std::nullopt) << Describe(rule, types);
    }
  }
}

// The prover leans on this for rules that mix the two.
TEST(Proofs, AShiftIsAProduct) {
  Prover prover;
  for (const int bits : {8, 16, 32, 64}) {
    const z3::expr value = prover.context().bv_const("value", bits);
    const z3::expr count = prover.context().bv_const("count", bits);
    const auto differ = [&](const z3::expr& by) {
      return shl(value, by) != value * shl(prover.context().bv_val(1, bits), by);
    };
    for (int by = 0; by < bits; ++by)
      EXPECT_EQ(prover.Satisfy(differ(prover.context().bv_val(by, bits))), std::nullopt);
    EXPECT_EQ(prover.Satisfy(uge(count, bits) && differ(count)), std::nullopt);
  }
}

TEST(Proofs, WrongRulesAreRefuted) {
  Prover prover;
  const std::vector<Rule> wrong = {
      {"counts that wrap", (x << c) << d, x << (c + d)},
      {"a lost sign fill", x >> c, 0, !InRange(c)},
      {"a mask for a sign extension", (x << c) >> c, x & (ones >> c)},
      {"a negative power of two", x / c, x >> Log2(c), HasOneBit(c)},
      {"a bound that wraps", x <= c, x < c + 1},
      {"a range that is off by one", x % y, x, Low(x) >= 0 && High(x) <= Low(y)},
      {"a dropped cast", Cast(T, Cast(U, x)), x},
  };
  for (const Rule& rule : wrong) {
    const std::optional<std::string> values =
        prover.Refute(rule, {DType::kInt8, DType::kBool, DType::kBool, DType::kBool});
    EXPECT_NE(values.value_or("").find("define-fun"), std::string::npos) << rule.name;
  }
}

TEST(Proofs, NoRuleIsVacuousAndNoNameIsRepeated) {
  Prover prover;
  std::set<std::string_view> names;
  for (const Rule& rule : AllRules()) {
    EXPECT_TRUE(names.insert(rule.name).second) << rule.name;
    const std::vector<Types> all = TypesOf(rule);
    ASSERT_FALSE(all.empty()) << rule.name;
    const auto exact = std::ranges::find_if_not(all, InvolvesFloats);
    if (exact != all.end())
      EXPECT_NE(prover.Refute({"never", rule.guard, no}, *exact), std::nullopt) << rule.name;
  }
}

TEST(Proofs, TheModelOfEachOperationAgreesWithEvaluate) {
  z3::context context;
  std::mt19937_64 random(1);
  const auto check = [&](Op op, DType result, DType type, const std::vector<Bits>& values) {
    std::vector<z3::expr> operands;
    operands.reserve(values.size());
    for (Bits bits : values)
      operands.push_back(context.bv_val(bits, op == Op::kSelect && operands.empty() ? 1 : BitWidth(type)));
    ASSERT_EQ(ModelOf(op, result, type, operands).simplify().get_numeral_uint64(),
              Evaluate(op, result, type, values))
        << Info(op).name << " on " << DTypeName(type) << " " << testing::PrintToString(values);
  };
  for (const DType type : std::span(kAllDTypes).first(9)) {
    std::vector<Bits> values = EdgeValues(type);
    for (int i = 0; i < std::min(CaseCount(2), 40); ++i) values.push_back(random() & AllOnes(type));
    for (const Bits first : values) {
      for (const DType to : std::span(kAllDTypes).first(9)) check(Op::kCast, to, type, {first});
      check(Op::kSelect, type, type, {first & 1, first, values.back()});
      for (const OpInfo& info : AllOps()) {
        if (!IsElementwise(info.op) || !Contains(info.operand_types, type)) continue;
        const DType result = info.type_rule == TypeRule::kBool ? DType::kBool : type;
        if (info.arity == 1) check(info.op, result, type, {first});
        if (info.arity != 2) continue;
        for (const Bits second : values) check(info.op, result, type, {first, second});
      }
    }
  }
}

Bits ValueOf(const Term& term, const Types& types, const std::array<Bits, kVariableCount>& variables) {
  if (term.IsLiteral()) return term.LiteralValue(types);
  if (term.IsVariable()) return variables[term.number];
  std::vector<Bits> operands;
  for (const Term& operand : term.operands()) operands.push_back(ValueOf(operand, types, variables));
  const DType operand_type = term.operands().back().dtype(types);
  if (term.kind == Term::Kind::kFits) {
    return ValueFacts::Exactly(operand_type, operands[0]).FitsIn(types[term.number]) ? 1 : 0;
  }
  return Evaluate(term.op, term.dtype(types), operand_type, operands);
}

// Floats are outside the model. Here even a NaN's bits must stay as they are.
TEST(Proofs, RulesKeepEveryBitOfSampledFloats) {
  std::mt19937_64 random(1);
  for (const Rule& rule : AllRules()) {
    for (const Types& types : TypesOf(rule)) {
      if (!InvolvesFloats(types)) continue;
      const std::vector<Bits> edges = EdgeValues(types[0]);
      for (int i = 0; i < CaseCount(200); ++i) {
        std::array<Bits, kVariableCount> variables{};
        for (Bits& bits : variables)
          bits = i % 2 == 0 ? edges[random() % edges.size()] : random() & AllOnes(types[0]);
        for (const Term& condition : {p, q}) variables[condition.number] = random() % 2;
        if (ValueOf(rule.guard, types, variables) == 0) continue;
        ASSERT_EQ(ValueOf(rule.result, types, variables), ValueOf(rule.pattern, types, variables))
            << Describe(rule, types) << " at " << testing::PrintToString(variables);
      }
    }
  }
}

// Where each operand meets its Need, the narrow result is the wide one truncated.
TEST(Proofs, NarrowingKeepsTheLowBits) {
  Prover prover;
  for (const OpInfo& info : AllOps()) {
    if (!IsElementwise(info.op) || NeedOf(info.op, 0) == Need::kOwnType) continue;
    const auto apply = [&](Term left, Term right) {
      if (info.arity == 3) return Select(p, left, right);
      return info.arity == 1 ? Apply(info.op, left) : Apply(info.op, left, right);
    };
    const auto met = [&](int operand, Term term) {
      return NeedOf(info.op, operand) == Need::kValue ? Fits(U, term) : yes;
    };
    const Term wide = info.type_rule == TypeRule::kBool ? apply(x, y) : Cast(U, apply(x, y));
    const Rule rule(info.name, wide, apply(Cast(U, x), Cast(U, y)), met(0, x) && met(1, y));
    // A solver cannot compare dividers of more bits in reasonable time.
    const bool divides = info.op == Op::kFloorDiv || info.op == Op::kMod;
    for (const Types& types : TypesOf({"integers", Cast(U, x), x})) {
      if (!IsInteger(types[0]) || !IsInteger(types[1]) || ByteSize(types[1]) >= ByteSize(types[0])) continue;
      if (divides && ByteSize(types[0]) > 2) continue;
      EXPECT_EQ(prover.Refute(rule, types), std::nullopt) << Describe(rule, types);
    }
  }
}

}  // namespace
}  // namespace bitlathe::rules
