#include "compiler/ir/graphviz.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>

#include <vector>

#include "compiler/ir/printer.h"

namespace bitlathe {
namespace {

// Graphviz reads both backslash escapes and HTML entities in a quoted label.
std::string Label(const std::string& text) {
  return '"' + absl::StrReplaceAll(text, {{"\\", "\\\\"}, {"\"", "\\\""}, {"&", "&amp;"}}) + '"';
}

}  // namespace

std::string ToGraphviz(const Graph& graph) {
  const std::vector<std::string> lines = PrintNodes(graph);
  std::string dot = "digraph bitlathe {\n  node [shape=box, fontname=monospace];\n";
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (lines[id].empty()) continue;
    const Node& node = graph[id];
    dot += fmt::format("  n{} [label={}{}];\n", id, Label(lines[id]),
                       node.op == Op::kInput ? ", style=bold" : "");
    if (graph.SplatValue(id)) continue;
    for (NodeId operand : node.operands) {
      if (!lines[operand].empty()) dot += fmt::format("  n{} -> n{};\n", operand, id);
    }
  }
  for (int i = 0; i < graph.outputs().size(); ++i) {
    const Graph::Port& output = graph.outputs()[i];
    dot += fmt::format("  out{0} [label={1}, shape=ellipse];\n  n{2} -> out{0};\n", i,
                       Label(absl::Utf8SafeCEscape(output.name)), output.node);
  }
  return dot + "}\n";
}

}  // namespace bitlathe
