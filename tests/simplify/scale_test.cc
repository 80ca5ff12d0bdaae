// Graphs that would exhaust the stack, or take far too long, if a pass were recursive or superlinear.
#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/eval/interpreter.h"
#include "compiler/simplify/simplify.h"

namespace bitlathe {
namespace {

constexpr int kLong = 10'000;
constexpr DType kType = DType::kUint32;

NodeId Slice(Graph& graph, NodeId source, int64_t start, int64_t count) {
  return graph.Viewed(source, View::Slice(graph[source].shape(), 0, start, count));
}

Graph Simplified(Graph& graph, NodeId output) {
  graph.AddOutput("out", output);
  return Simplify(graph);
}

int Count(const Graph& graph, Op op) {
  int count = 0;
  for (NodeId id = 0; id < graph.size(); ++id) count += graph[id].op == op ? 1 : 0;
  return count;
}

TEST(Scale, ConstantsGatherAlongALongChain) {
  Graph graph;
  NodeId sum = graph.AddInput("x", {kType, {4}});
  const NodeId y = graph.AddInput("y", {kType, {4}});
  for (int i = 0; i < kLong; ++i)
    sum = graph.Elementwise(Op::kAdd, {sum, i % 2 == 0 ? y : graph.Splat(kType, 1, {4})});
  const Graph simple = Simplified(graph, sum);
  EXPECT_EQ(Count(simple, Op::kAdd), kLong / 2 + 1);
  EXPECT_EQ(simple.SplatValue(simple[simple.outputs()[0].node].operands[1]), kLong / 2);
}

TEST(Scale, ASliceAndANarrowingCastRiseThroughALongChain) {
  Graph graph;
  const NodeId x = graph.Cast(graph.AddInput("x", {DType::kUint16, {100}}), kType);
  NodeId value = x;
  for (int i = 0; i < kLong; ++i) value = graph.Elementwise(i % 2 == 0 ? Op::kMul : Op::kAdd, {value, x});
  const Graph simple = Simplified(graph, graph.Cast(Slice(graph, value, 5, 2), DType::kUint16));
  EXPECT_EQ(simple.size(), kLong + 2);
  for (NodeId id = 1; id < simple.size(); ++id) ASSERT_EQ(simple[id].type, (TensorType{DType::kUint16, {2}}));
}

TEST(Scale, ChainedStencilsDoNotGrow) {
  Graph graph;
  NodeId value = graph.AddInput("x", {kType, {1000}});
  for (int64_t count = 999; count >= 900; --count) {
    value = graph.Elementwise(Op::kXor, {Slice(graph, value, 0, count), Slice(graph, value, 1, count)});
  }
  const Graph simple = Simplified(graph, Slice(graph, value, 0, 10));
  EXPECT_EQ(Count(simple, Op::kXor), 100);
  for (NodeId id = 1; id < simple.size(); ++id) ASSERT_LT(simple[id].shape()[0], 110);
}

TEST(Scale, ManyPiecesCancel) {
  Graph graph;
  const NodeId x = graph.AddInput("x", {kType, {kLong}});
  NodeIds pieces;
  for (int i = 0; i < kLong; ++i) pieces.push_back(Slice(graph, x, i, 1));
  EXPECT_EQ(Simplified(graph, graph.Concat(pieces, 0)).size(), 1);
}

TEST(Scale, AppendingInALoopIsOneConcat) {
  Graph graph;
  const NodeId x = graph.AddInput("x", {kType, {2}});
  NodeId list = x;
  for (int i = 1; i < kLong; ++i) list = graph.Concat({list, x}, 0);
  const Graph simple = Simplified(graph, list);
  ASSERT_EQ(simple.size(), 2);
  EXPECT_EQ(simple[1].operands.size(), kLong);
}

TEST(Scale, AChainOfRollsRunsOutOfBudgetAndStaysRight) {
  constexpr int kCount = 5000;
  constexpr int kRolls = 2000;
  Graph graph;
  NodeId value = graph.Iota(kType, kCount);
  for (int i = 0; i < kRolls; ++i)
    value = graph.Concat({Slice(graph, value, kCount - 1, 1), Slice(graph, value, 0, kCount - 1)}, 0);
  graph.AddOutput("out", value);
  RuleCounts fired;
  const Graph simple = Simplify(graph, &fired);
  EXPECT_LT(fired["view-of-piece"], 300'000);
  const Tensor rolled = InterpretNode(simple, simple.outputs()[0].node, {}).value();
  for (int i = 0; i < kCount; ++i) ASSERT_EQ(rolled.At((i + kRolls) % kCount), i);
}

TEST(Scale, DoublingIsNotFlattened) {
  Graph graph;
  NodeId list = graph.AddInput("x", {kType, {2}});
  for (int i = 0; i < 50; ++i) list = graph.Concat({list, list}, 0);
  EXPECT_EQ(Simplified(graph, list).size(), 51);
}

TEST(Scale, AssigningEachElementDropsTheBase) {
  Graph graph;
  const NodeId x = graph.AddInput("x", {kType, {kLong}});
  NodeId out = graph.Splat(kType, 0, {kLong});
  for (int i = 0; i < kLong; ++i)
    out = graph.Update(out, Slice(graph, x, i, 1), View::Slice({kLong}, 0, kLong - 1 - i, 1));
  const Graph simple = Simplified(graph, out);
  ASSERT_EQ(simple.size(), 2);
  EXPECT_EQ(simple[1].as<View>(), View::Slice({kLong}, 0, kLong - 1, kLong, -1));
}

TEST(Scale, AssignmentsThatReadTheArrayDropTheBase) {
  constexpr int kCount = 1000;
  Graph graph;
  const NodeId x = graph.AddInput("x", {kType, {kCount}});
  NodeId out = graph.Splat(kType, 0, {kCount});
  for (int i = 0; i < kCount; ++i) {
    const NodeId merged = graph.Elementwise(Op::kOr, {Slice(graph, out, i, 1), Slice(graph, x, i, 1)});
    out = graph.Update(out, merged, View::Slice({kCount}, 0, i, 1));
  }
  EXPECT_EQ(Simplified(graph, out).size(), 1);
}

}  // namespace
}  // namespace bitlathe
