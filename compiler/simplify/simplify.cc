#include "compiler/simplify/simplify.h"

namespace bitlathe {

Graph Simplify(const Graph& graph, RuleCounts* /*fired*/) {
  Graph result;
  std::vector<NodeId> copy(graph.size());
  for (const Graph::Port& input : graph.inputs())
    copy[input.node] = result.AddInput(input.name, graph[input.node].type);
  const std::vector<bool> live = graph.LiveNodes();
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id] || graph[id].op == Op::kInput) continue;
    NodeIds operands;
    for (NodeId operand : graph[id].operands) operands.push_back(copy[operand]);
    copy[id] = result.Clone(graph[id], operands);
  }
  for (const Graph::Port& output : graph.outputs()) result.AddOutput(output.name, copy[output.node]);
  return result;
}

}  // namespace bitlathe
