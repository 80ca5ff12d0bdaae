// Going from the outputs to the inputs, each node collects the views through which its users read it.
// If they agree, it is rebuilt as that view of itself, and otherwise as the least region that holds them all.
// A scan, a top-k and a look-up by one cannot be sliced but can stop early. So the head of a sort is a top-k.
#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/analysis/region.h"
#include "compiler/simplify/passes.h"
#include "compiler/simplify/structural_rules.h"
#include "compiler/simplify/view_parts.h"

namespace bitlathe {
namespace {

bool TakesSlices(const Node& node) {
  return (IsPointwise(node.op) || node.op == Op::kView || node.op == Op::kConcat) &&
         node.type.element_count() > 0;
}

// The axis of which the node can compute only a first part, if there is one.
std::optional<int> AxisToShorten(const Graph& graph, const Node& node) {
  if (node.type.element_count() == 0) return std::nullopt;
  if (node.op == Op::kScan) return node.as<ScanAttrs>().axis;
  const int last = node.type.rank() - 1;
  const bool is_sorted_values =
      node.op == Op::kGather && graph[node.operands[1]].op == Op::kTopK && node.as<AxisAttrs>().axis == last;
  return node.op == Op::kTopK || is_sorted_values ? std::optional(last) : std::nullopt;
}

struct Read {
  NodeId node;
  View view;
};

// The pieces of a concat that a view reads, in its order.
std::vector<Read> ReadPieces(const Graph& graph, const Node& concat, const View& view) {
  const int axis = concat.as<AxisAttrs>().axis;
  const auto along = std::ranges::find(view.axes, axis, &View::Axis::source) - view.axes.begin();
  const bool keeps_axis = along < view.axes.size();
  const bool backwards = keeps_axis && view.axes[along].step < 0;
  const Region read = {RegionReadBy(view)[axis]};
  std::vector<Read> pieces;
  int64_t offset = 0;
  for (NodeId piece : concat.operands) {
    const int64_t extent = graph[piece].shape()[axis];
    if (const std::optional<Region> part = Intersection(read, {Range{offset, 1, extent}})) {
      const Range& range = part->front();
      View& own = pieces.emplace_back(piece, view).view;
      own.starts[axis] = (backwards ? range.last() : range.start) - offset;
      if (keeps_axis) own.axes[along].count = range.count;
    }
    offset += extent;
  }
  if (backwards) std::ranges::reverse(pieces);
  return pieces;
}

class SliceMover {
 public:
  explicit SliceMover(const Graph& graph) : graph_(graph), wanted_(graph.size()) {
    for (const Graph::Port& output : graph.outputs()) WantAll(output.node);
    for (NodeId check : graph.checks()) WantAll(check);
    for (NodeId id = graph.size() - 1; id >= 0; --id) {
      const std::optional<View>& wanted = wanted_[id];
      if (!wanted) continue;
      const Node& node = graph[id];
      if (node.op == Op::kGather && AxisToShorten(graph, node)) {
        WantAll(node.operands[0]);
        Want(node.operands[1], *wanted);
      } else if (node.op == Op::kScan && AxisToShorten(graph, node)) {
        Want(node.operands[0], *wanted);
      } else if (!TakesSlices(node)) {
        for (NodeId operand : node.operands) WantAll(operand);
      } else if (node.op == Op::kView) {
        Want(node.operands[0], Core(node.as<View>().Then(*wanted)));
      } else if (node.op == Op::kConcat) {
        for (const Read& piece : ReadPieces(graph, node, *wanted)) Want(piece.node, Core(piece.view));
      } else {
        for (NodeId operand : node.operands) Want(operand, *wanted);
      }
      has_work_ = has_work_ || Shrinks(id);
    }
  }

  bool has_work() const { return has_work_; }

  NodeId Build(Rewriter& to, NodeId id, std::span<const NodeId> copies) const {
    const std::optional<View>& wanted = wanted_[id];
    const Node& node = graph_[id];
    if (!wanted) return kNoNode;
    if (AxisToShorten(graph_, node)) return Shortened(to, id, copies);
    if (!TakesSlices(node)) return to.Copy(node, copies);
    if (node.op == Op::kView) return Fetch(to, {node.operands[0], node.as<View>().Then(*wanted)}, copies);
    if (Shrinks(id)) to.Record(node.op == Op::kConcat ? "slice-of-concat" : "slice-before-compute");
    NodeIds operands;
    if (node.op == Op::kConcat) {
      for (const Read& piece : ReadPieces(graph_, node, *wanted))
        operands.push_back(Fetch(to, piece, copies));
      const auto* along = std::ranges::find(wanted->axes, node.as<AxisAttrs>().axis, &View::Axis::source);
      return to.Concat(std::move(operands), static_cast<int>(along - wanted->axes.begin()));
    }
    for (NodeId operand : node.operands) operands.push_back(Fetch(to, {operand, *wanted}, copies));
    return to.Like(node, std::move(operands));
  }

 private:
  bool Shrinks(NodeId id) const {
    const Node& node = graph_[id];
    return (TakesSlices(node) || AxisToShorten(graph_, node)) && node.op != Op::kView &&
           !IsIdentity(wanted_[id].value(), node.shape());
  }

  NodeId Shortened(Rewriter& to, NodeId id, std::span<const NodeId> copies) const {
    const View& head = wanted_[id].value();
    Node node = graph_[id];
    if (Shrinks(id)) to.Record(node.op == Op::kScan ? "head-of-scan" : "head-of-sort");
    node.type.shape = head.shape();
    if (node.op == Op::kScan) return to.Like(node, {Fetch(to, {node.operands[0], head}, copies)});
    NodeIds operands = {copies[node.operands[0]]};
    if (node.op == Op::kGather) operands.push_back(to.Viewed(copies[node.operands[1]], head));
    return to.Like(node, std::move(operands));
  }

  void WantAll(NodeId id) { Want(id, View::Identity(graph_[id].shape())); }

  void Want(NodeId id, const View& view) {
    std::optional<View>& wanted = wanted_[id];
    if (const std::optional<int> axis = AxisToShorten(graph_, graph_[id])) {
      const int64_t count = ElementCount(view.shape()) > 0 ? RegionReadBy(view)[*axis].last() + 1 : 1;
      wanted =
          View::Slice(graph_[id].shape(), *axis, 0, std::max(count, wanted ? wanted->axes[*axis].count : 0));
    } else if (!wanted) {
      wanted = view;
    } else if (*wanted != view && TakesSlices(graph_[id])) {
      wanted = AsView(Hull(RegionReadBy(*wanted), RegionReadBy(view)));
    }
  }

  NodeId Fetch(Rewriter& to, const Read& read, std::span<const NodeId> copies) const {
    const NodeId copy = copies[read.node];
    const View& held = wanted_[read.node].value();
    if (!TakesSlices(graph_[read.node])) return to.Viewed(copy, read.view);
    if (held == read.view) return copy;
    if (held == Core(read.view)) return to.Viewed(copy, Expansion(read.view));
    return to.Viewed(copy, RelativeTo(RegionReadBy(held), read.view));
  }

  const Graph& graph_;
  std::vector<std::optional<View>> wanted_;
  bool has_work_ = false;
};

}  // namespace

bool MoveSlicesUp(const Rewriter& from, Rewriter& to) {
  const SliceMover mover(from.graph());
  if (!mover.has_work()) return false;
  to.Rebuild(from.graph(),
             [&](NodeId id, std::span<const NodeId> copies) { return mover.Build(to, id, copies); });
  return true;
}

}  // namespace bitlathe
