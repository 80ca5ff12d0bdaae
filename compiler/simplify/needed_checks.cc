#include <algorithm>
#include <span>
#include <vector>

#include "compiler/simplify/passes.h"

namespace bitlathe {
namespace {

bool CoversSource(const View& view, const Shape& source) {
  int64_t count = 1;
  for (const View::Axis& axis : view.axes) count *= axis.source == View::kBroadcast ? 1 : axis.count;
  return count == ElementCount(source);
}

// The operands of which every element is computed whenever every element of the node is.
std::span<const NodeId> OperandsReadInFull(const Graph& graph, const Node& node) {
  const std::span<const NodeId> operands = node.operands;
  if (node.type.element_count() == 0) return {};
  switch (node.op) {
    case Op::kView: return operands.first(CoversSource(node.as<View>(), graph[operands[0]].shape()) ? 1 : 0);
    case Op::kSelect: return operands.first(1);  // An unrolled loop may know the condition.
    case Op::kUpdate:
    case Op::kDynamicSlice:
    case Op::kDynamicUpdate:
    case Op::kGather: return operands.subspan(1);
    case Op::kReshape:
    case Op::kReinterpret:
    case Op::kPackBits:
    case Op::kConcat:
    case Op::kRequire:
    case Op::kReduce:
    case Op::kScan: return operands;
    default:
      return operands.first(IsElementwise(node.op) || HasTrait(node.op, kRoutine) ? operands.size() : 0);
  }
}

}  // namespace

std::vector<NodeId> NeededChecks(const Graph& graph) {
  std::vector<bool> is_read_in_full(graph.size());
  for (const Graph::Port& output : graph.outputs()) is_read_in_full[output.node] = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!is_read_in_full[id]) continue;
    for (NodeId operand : OperandsReadInFull(graph, graph[id])) is_read_in_full[operand] = true;
  }
  std::vector<bool> could_fail_unseen(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    could_fail_unseen[id] =
        !is_read_in_full[id] &&
        (node.op == Op::kRequire || std::ranges::any_of(node.operands, [&](NodeId operand) -> bool {
           return could_fail_unseen[operand];
         }));
  }
  std::vector<NodeId> needed;
  for (NodeId check : graph.checks()) {
    if (could_fail_unseen[check]) needed.push_back(check);
    could_fail_unseen[check] = false;  // Once is enough.
  }
  return needed;
}

}  // namespace bitlathe
