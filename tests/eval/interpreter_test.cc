#include "compiler/eval/interpreter.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <vector>

#include "compiler/ir/printer.h"
#include "tests/random_graphs/by_definition.h"
#include "tests/random_graphs/random_graph.h"

namespace bitlathe {
namespace {

constexpr int64_t kHuge = int64_t{1} << 40;

Tensor Vector(DType type, const std::vector<Bits>& elements) {
  const Tensor tensor = Tensor::Allocate({type, {std::ssize(elements)}});
  for (int i = 0; i < elements.size(); ++i) tensor.Set(i, elements[i]);
  return tensor;
}

TEST(Interpreter, AgreesWithTheDefinitionOnRandomGraphs) {
  std::set<Op> seen;
  for (int seed = 0; seed < CaseCount(4000); ++seed) {
    const auto [graph, inputs, values] = MakeRandomGraph(seed);
    std::vector<Tensor> outputs;
    for (const Graph::Port& output : graph.outputs())
      outputs.push_back(Tensor::Allocate(graph[output.node].type));
    ASSERT_EQ(Interpret(graph, inputs, outputs), OkStatus()) << "seed " << seed;
    for (int i = 0; i < outputs.size(); ++i) {
      const Tensor& output = outputs[i];
      ASSERT_TRUE(SameElements(output, values[graph.outputs()[i].node])) << "seed " << seed << "\n"
                                                                         << Print(graph);
      if (output.dtype() != DType::kBool) continue;
      ASSERT_TRUE(std::all_of(output.data(), output.data() + output.type().byte_size(),
                              [](std::byte stored) { return stored <= std::byte{1}; }));
    }
    for (NodeId id = 0; id < graph.size(); ++id) seen.insert(graph[id].op);
  }
  EXPECT_EQ(seen.size(), AllOps().size());
}

TEST(Interpreter, AgreesWithTheDefinitionAcrossChunks) {
  std::mt19937_64 random(1);
  for (const Shape& shape : {Shape{3, 2500}, Shape{2500, 3}, Shape{70, 70}}) {
    const Tensor input = Tensor::Allocate({DType::kInt16, shape});
    for (int64_t i = 0; i < input.type().element_count(); ++i) input.Set(i, random());
    Graph graph;
    const NodeId x = graph.AddInput("x", input.type());
    const NodeId flipped = graph.Viewed(x, View::Slice(shape, 1, shape[1] - 1, shape[1], -1));
    const NodeId floats = graph.Cast(graph.Elementwise(Op::kXor, {x, flipped}), DType::kFloat32);
    for (int axis = 0; axis < 2; ++axis) {
      graph.Reduce(graph.Elementwise(Op::kMul, {floats, floats}), Op::kAdd, {axis});
      graph.Gather(flipped, x, axis);
    }
    graph.Scan(floats, Op::kAdd, shape[0] < shape[1] ? 0 : 1);
    graph.TopK(graph.Elementwise(Op::kShr, {x, graph.Splat(DType::kInt16, 9, shape)}), 3, true);
    std::vector<Tensor> values = {input};
    for (NodeId id = 1; id < graph.size(); ++id) {
      values.push_back(ValueByDefinition(graph[id], values));
      EXPECT_TRUE(SameElements(InterpretNode(graph, id, {&input, 1}).value(), values.back()))
          << Info(graph[id].op).name;
    }
  }
}

TEST(Interpreter, ComputesOnlyWhatIsNeeded) {
  const Tensor input = Vector(DType::kInt64, {5, 6});
  Graph graph;
  const NodeId x = graph.AddInput("x", input.type());
  const NodeId first =
      graph.Viewed(graph.Viewed(x, View::Slice({2}, 0, 0, 1)), View::Broadcast({1}, {kHuge}));
  const NodeId joined =
      graph.Concat({graph.Elementwise(Op::kAdd, {first, graph.Iota(DType::kInt64, kHuge)}), x}, 0);
  const NodeId tail = graph.Viewed(joined, View::Slice({kHuge + 2}, 0, kHuge - 1, 3));
  const NodeId ends = graph.Viewed(joined, View::Slice({kHuge + 2}, 0, kHuge + 1, 2, -kHuge));
  EXPECT_TRUE(SameElements(InterpretNode(graph, tail, {&input, 1}).value(),
                           Vector(DType::kInt64, {kHuge + 4, 5, 6})));
  EXPECT_TRUE(SameElements(InterpretNode(graph, ends, {&input, 1}).value(), Vector(DType::kInt64, {6, 6})));
}

TEST(Interpreter, NamesTheIndexThatFailsACheck) {
  const Tensor input = Vector(DType::kUint64, {1, ~Bits{0}});
  Graph graph;
  const NodeId checked =
      graph.Require(graph.AddInput("i", input.type()), {-4, 3, "index ", " is out of bounds"});
  EXPECT_EQ(InterpretNode(graph, checked, {&input, 1}).status(),
            InvalidArgument("index 18446744073709551615 is out of bounds"));
}

TEST(Interpreter, RunsALongChain) {
  const Tensor input = Vector(DType::kUint32, {7});
  Graph graph;
  NodeId sum = graph.AddInput("x", input.type());
  const NodeId one = graph.Splat(DType::kUint32, 1, {1});
  for (int i = 0; i < 100'000; ++i) sum = graph.Elementwise(Op::kAdd, {sum, one});
  EXPECT_EQ(InterpretNode(graph, sum, {&input, 1}).value().At(0), 100'007);
}

}  // namespace
}  // namespace bitlathe
