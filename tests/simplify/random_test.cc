#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "compiler/eval/interpreter.h"
#include "compiler/ir/printer.h"
#include "compiler/simplify/simplify.h"
#include "tests/random_graphs/by_definition.h"
#include "tests/random_graphs/random_graph.h"

namespace bitlathe {
namespace {

// The same computation, with its nodes in another order and its commutative operands swapped at random.
Graph Shuffled(const Graph& graph, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<uint64_t> times(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (NodeId operand : graph[id].operands) times[id] = std::max(times[id], times[operand]);
    times[id] += 1 + random() % 1000;
  }
  std::vector<NodeId> order(graph.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](NodeId id) { return times[id]; });

  Graph shuffled;
  std::vector<NodeId> copies(graph.size());
  for (const Graph::Port& input : graph.inputs())
    copies[input.node] = shuffled.AddInput(input.name, graph[input.node].type);
  for (NodeId id : order) {
    if (graph[id].op == Op::kInput) continue;
    NodeIds operands;
    for (NodeId operand : graph[id].operands) operands.push_back(copies[operand]);
    if (HasTrait(graph[id].op, kCommutative) && random() % 2 == 0) std::swap(operands[0], operands[1]);
    copies[id] = shuffled.Clone(graph[id], operands);
  }
  for (const Graph::Port& output : graph.outputs()) shuffled.AddOutput(output.name, copies[output.node]);
  return shuffled;
}

TEST(RandomGraphs, KeepTheirValues) {
  for (int seed = 0; seed < CaseCount(5000); ++seed) {
    SCOPED_TRACE(seed);
    const auto [graph, inputs, values] = MakeRandomGraph(seed);
    const Graph simple = Simplify(graph);
    for (int i = 0; i < graph.outputs().size(); ++i) {
      const StatusOr<Tensor> value = InterpretNode(simple, simple.outputs()[i].node, inputs);
      ASSERT_TRUE(value.ok() && SameElements(*value, values[graph.outputs()[i].node]))
          << Print(graph) << "became\n"
          << Print(simple);
    }
  }
}

TEST(RandomGraphs, SettleWhereNoRuleFires) {
  for (int seed = 0; seed < CaseCount(3000); ++seed) {
    SCOPED_TRACE(seed);
    const Graph simple = Simplify(MakeRandomGraph(seed).graph);
    RuleCounts fired;
    ASSERT_EQ(Print(Simplify(simple, &fired)), Print(simple));
    ASSERT_EQ(fired, RuleCounts{}) << Print(simple);
  }
}

TEST(RandomGraphs, PrintAlikeInAnyOrder) {
  for (int seed = 0; seed < CaseCount(3000); ++seed) {
    SCOPED_TRACE(seed);
    const Graph graph = MakeRandomGraph(seed).graph;
    ASSERT_EQ(Print(Simplify(Shuffled(graph, seed))), Print(Simplify(graph)));
  }
}

}  // namespace
}  // namespace bitlathe
