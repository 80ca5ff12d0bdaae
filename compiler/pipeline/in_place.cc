#include "compiler/pipeline/in_place.h"

#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <utility>

namespace bitlathe {
namespace {

// The updates that lead from `input` to `output`, the last one first.
std::optional<std::vector<NodeId>> UpdateChain(const Graph& graph, NodeId input, NodeId output) {
  std::vector<NodeId> chain;
  for (NodeId id = output; id != input; id = graph[id].operands[0]) {
    if (graph[id].op != Op::kUpdate && graph[id].op != Op::kDynamicUpdate) return std::nullopt;
    chain.push_back(id);
  }
  return chain;
}

// The same nodes under the same ids, since none of them is a duplicate.
Graph WithoutOutputs(const Graph& graph) {
  Graph copy;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    const NodeId copied = node.op == Op::kInput
                              ? copy.AddInput(graph.inputs()[node.as<InputAttrs>().index].name, node.type)
                              : copy.Clone(node, node.operands);
    BITLATHE_CHECK(copied == id);
  }
  for (const NodeId check : graph.checks()) copy.AddCheck(check);
  return copy;
}

int AddResult(Graph& graph, const std::string& name, NodeId node) {
  graph.AddOutput(name, node);
  return static_cast<int>(graph.outputs().size()) - 1;
}

WindowWrite AddWrite(Graph& graph, int output, const std::string& name, const Node& update) {
  const NodeId value = update.operands[1];
  WindowWrite write{output, AddResult(graph, name + ".window", value)};
  if (update.op == Op::kUpdate) {
    write.window = update.as<View>();
    return write;
  }
  write.window = View::Identity(graph[value].shape());
  for (const NodeId start : std::span(update.operands).subspan(2)) {
    write.starts.push_back(AddResult(graph, name + ".start", start));
  }
  return write;
}

}  // namespace

InPlaceGraph SplitWindowWrites(Graph graph, std::span<const Alias> aliases) {
  InPlaceGraph split;
  split.results.resize(graph.outputs().size());
  if (aliases.empty()) {
    std::iota(split.results.begin(), split.results.end(), 0);
    split.graph = std::move(graph);
    return split;
  }
  split.graph = WithoutOutputs(graph);
  for (int output = 0; output < std::ssize(graph.outputs()); ++output) {
    const Graph::Port& port = graph.outputs()[output];
    const auto alias = std::ranges::find(aliases, output, &Alias::output);
    const auto chain = alias == aliases.end()
                           ? std::nullopt
                           : UpdateChain(graph, graph.inputs()[alias->input].node, port.node);
    if (!chain) {
      split.results[output] = AddResult(split.graph, port.name, port.node);
      continue;
    }
    split.results[output] = InPlaceGraph::kWindowed;
    for (const NodeId update : *chain | std::views::reverse) {
      split.writes.push_back(AddWrite(split.graph, output, port.name, graph[update]));
    }
  }
  return split;
}

void Apply(const WindowWrite& write, std::span<const Tensor> results, const Tensor& output) {
  const Tensor& value = results[write.value];
  View window = write.window;
  for (size_t axis = 0; axis < write.starts.size(); ++axis) {
    const auto start = static_cast<int64_t>(results[write.starts[axis]].At(0));
    window.starts[axis] = std::clamp<int64_t>(start, 0, output.shape()[axis] - value.shape()[axis]);
  }
  const Layout layout = Layout{output.shape(), output.strides()}.Viewed(window);
  value.CopyTo(Tensor(value.type(), layout.strides, output.data() + layout.offset, nullptr));
}

}  // namespace bitlathe
