#include "compiler/lower/materialize.h"

#include <algorithm>

namespace bitlathe {
namespace {

// Costs count operations for each element.

// A seam here keeps compile time linear in the program's size, and bounds lowering's recursion.
constexpr int64_t kMaxFusedCost = 256;
// Up to this, recomputing a value is cheaper than a trip through memory.
constexpr int64_t kMaxRecomputedCost = 16;
constexpr double kRereadFactor = 1.5;
constexpr int64_t kLongestShortReduction = 16;

bool OnlyMovesIndices(Op op) { return op == Op::kView || op == Op::kReshape; }

struct Uses {
  double reads = 0;  // Of elements. Elementwise users share one read.
  NodeId last_user = 0;
  bool is_read = false;  // And not only assigned to.
};

std::vector<Uses> FindUses(const Graph& graph) {
  const std::vector<bool> live = graph.LiveNodes();
  std::vector<Uses> uses(graph.size());
  std::vector<bool> read_in_place(graph.size());
  for (const Graph::Port& output : graph.outputs())
    read_in_place[output.node] = uses[output.node].is_read = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    const Node& node = graph[id];
    const auto size = static_cast<double>(node.type.element_count());
    if (read_in_place[id]) uses[id].reads += size;
    for (int i = 0; i < node.operands.size(); ++i) {
      Uses& operand = uses[node.operands[i]];
      operand.last_user = std::max(operand.last_user, id);
      operand.is_read |= node.op != Op::kUpdate || i > 0;
      if (OnlyMovesIndices(node.op)) {
        operand.reads += uses[id].reads;
      } else if (i == 0 && (node.op == Op::kGather || node.op == Op::kDynamicSlice)) {
        operand.reads += size;
      } else {
        read_in_place[node.operands[i]] = true;
      }
    }
  }
  return uses;
}

class CostModel {
 public:
  explicit CostModel(const Graph& graph)
      : graph_(graph),
        uses_(FindUses(graph)),
        reasons_(graph.size()),
        costs_(graph.size()),
        visited_by_(graph.size(), -1),
        updates_in_a_row_(graph.size()) {}

  std::vector<std::string_view> Choose() && {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      costs_[id] = FusedCost(id);
      if (graph_[id].op == Op::kUpdate) updates_in_a_row_[id] = updates_in_a_row_[graph_[id].operands[0]] + 1;
      const std::string_view reason = Reason(id);
      if (reason.empty()) continue;
      Store(id, reason);
      if (IsElementwise(graph_[id].op)) StoreSharedWork(id);
    }
    return std::move(reasons_);
  }

 private:
  void Store(NodeId id, std::string_view reason) {
    reasons_[id] = reason;
    costs_[id] = 1;
    updates_in_a_row_[id] = 0;
  }

  // What a stored node is made from would otherwise be computed again by each later kernel that reads it.
  void StoreSharedWork(NodeId stored) {
    std::vector<NodeId> pending(graph_[stored].operands.begin(), graph_[stored].operands.end());
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      const Node& node = graph_[id];
      if (!IsElementwise(node.op) || costs_[id] <= kMaxRecomputedCost ||
          std::exchange(visited_by_[id], id) == id)
        continue;
      if (uses_[id].last_user > stored) {
        Store(id, "it is costly, and several kernels read it");
      } else {
        pending.insert(pending.end(), node.operands.begin(), node.operands.end());
      }
    }
  }

  std::string_view Reason(NodeId id) const {
    const Node& node = graph_[id];
    const int64_t cost = costs_[id];
    if (OnlyMovesIndices(node.op)) return {};
    if (node.op == Op::kScan) return "a running sum has loops of its own";
    if (node.op == Op::kTopK) return "top-k is not a loop nest";
    if (node.op == Op::kDynamicUpdate) return "its window is placed at run time";
    if (node.op == Op::kReduce && !IsShortReduction(graph_, node))
      return "a long reduction has loops of its own";
    if (updates_in_a_row_[id] > kMaxFusedUpdates && uses_[id].is_read)
      return "so many assignments are written one by one";
    if (cost > kMaxFusedCost) return "one kernel would be too large to compile quickly";
    if (cost > kMaxRecomputedCost &&
        uses_[id].reads >= kRereadFactor * static_cast<double>(node.type.element_count())) {
      return "it is costly, and each element is read several times";
    }
    return {};
  }

  int64_t FusedCost(NodeId id) {
    const Node& node = graph_[id];
    if (graph_.SplatValue(id)) return 0;
    if (IsElementwise(node.op)) return ElementwiseCost(id);
    int64_t sum = 0;
    int64_t max = 0;
    for (NodeId operand : node.operands) {
      sum += costs_[operand];
      max = std::max(max, costs_[operand]);
    }
    switch (node.op) {
      case Op::kView:
      case Op::kReshape:
      case Op::kConcat:
      case Op::kUpdate: return max;  // Each element comes from one operand.
      case Op::kReduce: return (sum + 1) * std::min(ReducedCount(graph_, node), kMaxFusedCost);
      case Op::kPackBits: return 8 * sum + 1;
      case Op::kReinterpret:
        return std::max(1, ByteSize(node.dtype()) / ByteSize(graph_[node.operands[0]].dtype())) * sum + 1;
      default: return sum + 1;
    }
  }

  // Elementwise nodes that are reached by several paths are computed once.
  int64_t ElementwiseCost(NodeId root) {
    int64_t cost = 0;
    std::vector<NodeId> pending = {root};
    while (!pending.empty()) {
      const NodeId id = pending.back();
      pending.pop_back();
      if (std::exchange(visited_by_[id], root) == root) continue;
      const Node& node = graph_[id];
      if (IsElementwise(node.op) && reasons_[id].empty()) {
        ++cost;
        pending.insert(pending.end(), node.operands.begin(), node.operands.end());
      } else {
        cost += costs_[id];
      }
    }
    return cost;
  }

  const Graph& graph_;
  std::vector<Uses> uses_;
  std::vector<std::string_view> reasons_;
  std::vector<int64_t> costs_;
  std::vector<NodeId> visited_by_;
  std::vector<int> updates_in_a_row_;
};

}  // namespace

std::vector<std::string_view> ChooseMaterialized(const Graph& graph) { return CostModel(graph).Choose(); }

int64_t ReducedCount(const Graph& graph, const Node& reduce) {
  int64_t count = 1;
  for (int64_t axis : reduce.as<ReduceAttrs>().axes) count *= graph[reduce.operands[0]].shape()[axis];
  return count;
}

bool IsShortReduction(const Graph& graph, const Node& reduce) {
  return ReducedCount(graph, reduce) <= kLongestShortReduction;
}

}  // namespace bitlathe
