#include "compiler/ir/printer.h"

#include <gtest/gtest.h>

#include "compiler/ir/graphviz.h"

namespace bitlathe {
namespace {

Graph LowBits(const std::string& name) {
  Graph graph;
  const NodeId x = graph.AddInput(name, {DType::kUint8, {4, 6}});
  const NodeId part = graph.Viewed(x, {{3, 0}, {{0, -1, 4}, {1, 2, 3}}});
  graph.AddOutput(name, graph.Elementwise(Op::kAnd, {part, graph.Splat(DType::kUint8, 15, {4, 3})}));
  return graph;
}

TEST(Print, WritesViewsAsIndicesAndSplatsInPlace) {
  EXPECT_EQ(Print(LowBits("x")), R"(%0 = input "x" : uint8[4, 6]
%1 = view %0[3-i, 2*j] : uint8[4, 3]
%2 = and %1, 15 : uint8[4, 3]
output "x" = %2
)");
}

TEST(Graphviz, KeepsANameAsText) {
  EXPECT_EQ(ToGraphviz(LowBits("\"];\n\\N&lt;")), R"(digraph bitlathe {
  node [shape=box, fontname=monospace];
  n0 [label="%0 = input \"\\\"];\\n\\\\N&amp;lt;\" : uint8[4, 6]", style=bold];
  n1 [label="%1 = view %0[3-i, 2*j] : uint8[4, 3]"];
  n0 -> n1;
  n4 [label="%2 = and %1, 15 : uint8[4, 3]"];
  n1 -> n4;
  out0 [label="\\\"];\\n\\\\N&amp;lt;", shape=ellipse];
  n4 -> out0;
}
)");
}

}  // namespace
}  // namespace bitlathe
