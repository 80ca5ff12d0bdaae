#include "compiler/analysis/value_facts.h"

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "compiler/eval/evaluate.h"
#include "compiler/ir/printer.h"
#include "tests/random_graphs/random_graph.h"

namespace bitlathe {
namespace {

// Facts of an 8-bit value, and every value that they admit.
struct Possible {
  ValueFacts facts;
  std::vector<uint8_t> values;
};

Possible AdmittedBy(DType type, const ValueFacts& facts) {
  Possible possible{facts};
  for (Bits bits = 0; bits <= AllOnes(type); ++bits) {
    if (facts.Admits(type, bits)) possible.values.push_back(bits);
  }
  return possible;
}

Possible RandomFacts(DType type, std::mt19937_64& random) {
  const Bits member = (random() % 2 == 0 ? random() % 10 : random()) & AllOnes(type);
  const Bits known = random() % 2 == 0 ? 0 : random();
  const ValueFacts all = ValueFacts::Unknown(type);
  const auto reach = [&] { return random() % (Bits{1} << random() % 10); };
  const ValueFacts range = ValueFacts::Between(type, std::max(all.min, NumberOf(type, member) - reach()),
                                               std::min(all.max, NumberOf(type, member) + reach()));
  const ValueFacts facts = Both(type, range, ValueFacts::WithBits(type, known & ~member, known & member));
  EXPECT_TRUE(facts.Admits(type, member));
  return AdmittedBy(type, facts);
}

// Tries every value, or pair of values, that the operands' facts admit.
void ExpectSound(Op op, DType result, DType type, const std::vector<Possible>& operands) {
  std::vector<ValueFacts> facts;
  facts.reserve(operands.size());
  for (const Possible& operand : operands) facts.push_back(operand.facts);
  const ValueFacts claimed = ElementwiseFacts(op, result, type, facts);
  const std::vector<uint8_t>& lasts = operands.back().values;
  const ArrayFunction function = ArrayFunctionFor(op, result, type);
  std::vector<std::byte> results(lasts.size() * ByteSize(result));
  for (const uint8_t first : operands.size() == 1 ? std::vector<uint8_t>{0} : operands[0].values) {
    const std::vector<uint8_t> firsts(lasts.size(), first);
    const std::array arrays = {reinterpret_cast<const std::byte*>(firsts.data()),
                               reinterpret_cast<const std::byte*>(lasts.data())};
    function(arrays.data() + 2 - operands.size(), results.data(), std::ssize(lasts));
    for (int i = 0; i < lasts.size(); ++i) {
      if (claimed.Admits(result, LoadBits(result, &results[static_cast<size_t>(i) * ByteSize(result)])))
        continue;
      FAIL() << Info(op).name << " on " << DTypeName(type) << " " << +first << ", " << +lasts[i];
    }
  }
}

TEST(ValueFacts, UnaryOperationsAreSoundForEveryPatternOfEightBits) {
  for (const DType type : {DType::kInt8, DType::kUint8}) {
    for (Bits zeros = 0; zeros < 256; ++zeros) {
      for (Bits ones = 0; ones < 256; ++ones) {
        if ((zeros & ones) != 0) continue;
        const std::vector operand = {AdmittedBy(type, ValueFacts::WithBits(type, zeros, ones))};
        for (const OpInfo& info : AllOps()) {
          if (!IsElementwise(info.op) || info.arity != 1 || !Contains(info.operand_types, type)) continue;
          ExpectSound(info.op, type, type, operand);
        }
        for (const DType to : {DType::kBool, DType::kInt8, DType::kUint8, DType::kInt16, DType::kUint64}) {
          ExpectSound(Op::kCast, to, type, operand);
        }
      }
    }
  }
}

TEST(ValueFacts, OperationsAreSoundForEveryValueThatRandomFactsAdmit) {
  std::mt19937_64 random(1);
  for (int i = 0; i < CaseCount(600) && !HasFailure(); ++i) {
    for (const DType type : {DType::kBool, DType::kInt8, DType::kUint8}) {
      const Possible a = RandomFacts(type, random);
      const Possible b = RandomFacts(type, random);
      for (const OpInfo& info : AllOps()) {
        if (!IsElementwise(info.op) || info.arity > 2 || !Contains(info.operand_types, type)) continue;
        const DType result = info.type_rule == TypeRule::kBool ? DType::kBool : type;
        ExpectSound(info.op, result, type, info.arity == 1 ? std::vector{a} : std::vector{a, b});
      }
    }
  }
}

TEST(ValueFacts, HoldOnRandomGraphsOfEveryWidth) {
  for (int seed = 0; seed < CaseCount(3000); ++seed) {
    const auto [graph, inputs, values] = MakeRandomGraph(seed);
    const std::vector<ValueFacts> facts = AnalyzeValues(graph);
    for (NodeId id = 0; id < graph.size(); ++id) {
      for (int64_t i = 0; i < values[id].type().element_count(); ++i) {
        if (facts[id].Admits(graph[id].dtype(), values[id].At(i))) continue;
        FAIL() << "seed " << seed << ": " << PrintNodes(graph)[id] << " in\n" << Print(graph);
      }
    }
  }
}

TEST(ValueFacts, FollowAFieldThroughASum) {
  Graph graph;
  const Shape shape = {10};
  const NodeId wide = graph.Cast(graph.AddInput("x", {DType::kUint8, shape}), DType::kInt32);
  const NodeId field = graph.Elementwise(Op::kAnd, {wide, graph.Splat(DType::kInt32, 0x0C, shape)});
  const NodeId sum = graph.Reduce(field, Op::kAdd, {0});
  const ValueFacts facts = AnalyzeValues(graph)[sum];
  EXPECT_TRUE(facts.min == 0 && facts.max == 120);
  EXPECT_EQ(facts.known_zeros, 0xFFFF'FF83);
}

}  // namespace
}  // namespace bitlathe
