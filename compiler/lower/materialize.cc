#include "compiler/lower/materialize.h"

#include <algorithm>
#include <ranges>

namespace bitlathe {
namespace {

// Costs count operations for each element.

// A seam here keeps compile time linear in the program's size, and bounds lowering's recursion.
constexpr int64_t kMaxFusedCost = 256;
// Up to this, recomputing a value is cheaper than a trip through memory.
constexpr int64_t kMaxRecomputedCost = 16;
constexpr double kRereadFactor = 1.5;
constexpr int64_t kLongestShortReduction = 16;
constexpr int64_t kDivisionCost = 8;

// A small operand that a broadcast or a look-up would compute again and again stays in the cache, so it is
// stored for far less. One that is shorter still is unrolled, and so hoisted.
constexpr int64_t kLeastCostOfSmallOperand = 4;
constexpr double kLeastRepeatsOfSmallOperand = 4;
constexpr int64_t kLongestHoistedOperand = 32;
constexpr int64_t kLargestSmallOperandBytes = 1 << 20;

// Each view of a value that has pieces cuts its reader's loops anew, so the code grows with their product.
constexpr int64_t kMaxCostOfAllPieces = 48;

// A recurrence's state is stored after this many steps, so that its kernels repeat and compile once.
constexpr int kStepsOfAKernel = 16;

// Levels of a tree of float sums are fused until one total has this many terms. With more, the loads of
// a vector's lanes would lie too far apart to shuffle cheaply.
constexpr int64_t kFusedTreeTerms = 8;
// Rows of this many floats fill one vector or a few.
constexpr int64_t kShortestVectorRow = 8;
constexpr int64_t kLongestVectorRow = 32;

bool OnlyMovesIndices(Op op) { return op == Op::kView || op == Op::kReshape; }

bool IsFloatSum(const Node& node) {
  return node.op == Op::kReduce && node.as<ReduceAttrs>().combine == Op::kAdd && IsFloat(node.dtype());
}

bool ReducesLastAxis(const Node& reduce) {
  const Dims& axes = reduce.as<ReduceAttrs>().axes;
  return !axes.empty() && axes.back() + 1 == reduce.type.rank() + std::ssize(axes);
}

struct Uses {
  double reads = 0;        // Of elements. Elementwise users share one read.
  double evaluations = 0;  // The same, where a broadcast along the innermost axes counts once.
  int views = 0;           // The views through which it is read, but for the parts of a padding.
  bool is_only_joined = true;
  NodeId last_user = 0;
  bool is_read = false;  // And not only assigned to.
  bool ends_some_steps = false;
};

// How often a view or a reshape gives one element several times in a row.
double InnerRepeats(const Node& node) {
  double repeats = 1;
  if (node.op != Op::kView) return repeats;
  for (const View::Axis& axis : node.as<View>().axes | std::views::reverse) {
    if (axis.source != View::kBroadcast && axis.count > 1) break;
    repeats *= static_cast<double>(std::max<int64_t>(axis.count, 1));
  }
  return repeats;
}

int64_t CostOfOperation(const Graph& graph, const Node& node) {
  const bool divides =
      node.op == Op::kFloorDiv || node.op == Op::kMod || node.op == Op::kFmod || node.op == Op::kDiv;
  const bool becomes_product = divides && IsInteger(node.dtype()) && graph.SplatValue(node.operands[1]);
  return (divides && !becomes_product) || node.op == Op::kSqrt || node.op == Op::kPow ? kDivisionCost : 1;
}

std::vector<Uses> FindUses(const Graph& graph) {
  const std::vector<bool> live = graph.LiveNodes();
  std::vector<Uses> uses(graph.size());
  std::vector<bool> read_in_place(graph.size());
  for (const Graph::Port& output : graph.outputs())
    read_in_place[output.node] = uses[output.node].is_read = true;
  for (NodeId check : graph.checks()) read_in_place[check] = uses[check].is_read = true;
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    const Node& node = graph[id];
    const auto size = static_cast<double>(node.type.element_count());
    if (read_in_place[id]) {
      uses[id].reads += size;
      uses[id].evaluations += size;
    }
    for (int i = 0; i < node.operands.size(); ++i) {
      Uses& operand = uses[node.operands[i]];
      operand.last_user = std::max(operand.last_user, id);
      operand.is_read |= node.op != Op::kUpdate || i > 0;
      operand.is_only_joined &= node.op == Op::kConcat;
      const bool joins_steps = node.op == Op::kConcat && node.operands.size() >= kLeastStepsOfARecurrence;
      operand.ends_some_steps |= joins_steps ? (i + 1) % kStepsOfAKernel == 0
                                             : OnlyMovesIndices(node.op) && uses[id].ends_some_steps;
      if (OnlyMovesIndices(node.op)) {
        operand.reads += uses[id].reads;
        operand.evaluations += uses[id].evaluations / InnerRepeats(node);
        operand.views += node.op == Op::kView && !uses[id].is_only_joined ? 1 : uses[id].views;
      } else if (i == 0 && (node.op == Op::kGather || node.op == Op::kDynamicSlice)) {
        operand.reads += size;
        operand.evaluations += size;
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
        pieces_(graph.size(), 1),
        visited_by_(graph.size(), -1),
        updates_in_a_row_(graph.size()),
        tree_terms_(graph.size(), 1) {}

  std::vector<std::string_view> Choose() && {
    for (NodeId id = 0; id < graph_.size(); ++id) {
      costs_[id] = FusedCost(id);
      pieces_[id] = Pieces(graph_[id]);
      if (graph_[id].op == Op::kUpdate) updates_in_a_row_[id] = updates_in_a_row_[graph_[id].operands[0]] + 1;
      tree_terms_[id] = TreeTerms(graph_[id]);
      const std::string_view reason = Reason(id);
      if (!reason.empty()) Store(id, reason);
      if (IsElementwise(graph_[id].op) && (!reason.empty() || uses_[id].ends_some_steps)) StoreSharedWork(id);
    }
    return std::move(reasons_);
  }

 private:
  void Store(NodeId id, std::string_view reason) {
    reasons_[id] = reason;
    costs_[id] = 1;
    pieces_[id] = 1;
    updates_in_a_row_[id] = 0;
    tree_terms_[id] = 1;
  }

  // About how many different expressions its elements have.
  int64_t Pieces(const Node& node) const {
    const bool joins = node.op == Op::kConcat || node.op == Op::kUpdate;
    int64_t pieces = joins ? 0 : 1;
    for (NodeId operand : node.operands)
      pieces = joins ? pieces + pieces_[operand] : std::max(pieces, pieces_[operand]);
    return std::min(pieces, kMaxCostOfAllPieces + 1);
  }

  // How many adjacent values one element adds up, through the short float sums that are fused into it.
  int64_t TreeTerms(const Node& node) const {
    if (OnlyMovesIndices(node.op)) return tree_terms_[node.operands[0]];
    if (!IsFloatSum(node) || !ReducesLastAxis(node) || !IsShortReduction(graph_, node)) return 1;
    return ReducedCount(graph_, node) * tree_terms_[node.operands[0]];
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
    if (node.op == Op::kScan) return "a scan has loops of its own";
    if (HasTrait(node.op, kRoutine) || IsElementsOfTopK(graph_, node)) return "a routine is not a loop nest";
    if (node.op == Op::kDynamicUpdate) return "its window is placed at run time";
    if (node.op == Op::kReduce && !IsShortReduction(graph_, node))
      return "a long reduction has loops of its own";
    if (tree_terms_[id] >= kFusedTreeTerms && tree_terms_[node.operands[0]] > 1)
      return "a tree of sums is cut every few levels";
    if (updates_in_a_row_[id] > kMaxFusedUpdates && uses_[id].is_read)
      return "so many assignments are written one by one";
    if (cost > kMaxFusedCost) return "one kernel would be too large to compile quickly";
    if (cost > kMaxRecomputedCost &&
        uses_[id].reads >= kRereadFactor * static_cast<double>(node.type.element_count())) {
      return "it is costly, and each element is read several times";
    }
    const int64_t count = node.type.element_count();
    const bool is_small =
        count > kLongestHoistedOperand && count <= kLargestSmallOperandBytes / ByteSize(node.dtype());
    if (is_small && cost >= kLeastCostOfSmallOperand &&
        uses_[id].evaluations >= kLeastRepeatsOfSmallOperand * static_cast<double>(count))
      return "it is small, and would be computed again for each row or look-up";
    if (pieces_[id] > 1 && cost > 1 && uses_[id].views > 1 && cost * pieces_[id] > kMaxCostOfAllPieces)
      return "it has many pieces, and is read through several views";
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
        cost += CostOfOperation(graph_, node);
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
  std::vector<int64_t> pieces_;
  std::vector<NodeId> visited_by_;
  std::vector<int> updates_in_a_row_;
  std::vector<int64_t> tree_terms_;
};

}  // namespace

std::vector<std::string_view> ChooseMaterialized(const Graph& graph) { return CostModel(graph).Choose(); }

bool IsElementsOfTopK(const Graph& graph, const Node& node) {
  if (node.op != Op::kGather || node.as<AxisAttrs>().axis + 1 != node.type.rank()) return false;
  const Node& positions = graph[node.operands[1]];
  return positions.op == Op::kTopK && positions.operands[0] == node.operands[0];
}

int64_t ReducedCount(const Graph& graph, const Node& reduce) {
  int64_t count = 1;
  for (int64_t axis : reduce.as<ReduceAttrs>().axes) count *= graph[reduce.operands[0]].shape()[axis];
  return count;
}

bool IsShortReduction(const Graph& graph, const Node& reduce) {
  // Such rows are added as whole vectors. Fused into a reader that takes them apart, each would be shuffled.
  const bool adds_vectors = IsFloatSum(reduce) && !ReducesLastAxis(reduce) && !reduce.shape().empty() &&
                            reduce.shape().back() >= kShortestVectorRow &&
                            reduce.shape().back() <= kLongestVectorRow;
  return ReducedCount(graph, reduce) <= (adds_vectors ? 2 : kLongestShortReduction);
}

}  // namespace bitlathe
