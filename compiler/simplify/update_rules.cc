// Assignments to a window, and windows whose starts turn out to be known.
#include <algorithm>
#include <array>

#include "compiler/analysis/region.h"
#include "compiler/simplify/structural_rules.h"
#include "compiler/simplify/view_parts.h"

namespace bitlathe {
namespace {

// How many assignments a read may look back through before it draws on the ledger's budget.
constexpr int kFreeLookBacks = 8;

bool Ascends(const View& window) {
  return std::ranges::all_of(window.axes, [](const View::Axis& axis) { return axis.step > 0; });
}

std::optional<NodeId> UpdateOfNothing(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const Node& update = rewriter[node.operands[1]];
  const std::optional<Bits> splat = rewriter.SplatValue(node.operands[0]);
  const bool writes_back = update.op == Op::kView && update.operands[0] == node.operands[0] &&
                           update.as<View>() == WithUnitAxesDetached(node.as<View>());
  const bool same_splat = splat && splat == rewriter.SplatValue(node.operands[1]);
  if (update.type.element_count() > 0 && !writes_back && !same_splat) return std::nullopt;
  return node.operands[0];
}

std::optional<NodeId> UpdateAscending(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (Ascends(node.as<View>())) return std::nullopt;
  const Region written = RegionReadBy(node.as<View>());
  const NodeId flipped =
      rewriter.Viewed(node.operands[1], FindOverlap(written, node.as<View>()).value().in_window);
  return rewriter.Update(node.operands[0], flipped, AsView(written));
}

std::optional<NodeId> UpdateOfAll(Rewriter& rewriter, NodeId id) {
  if (!IsIdentity(rewriter[id].as<View>(), rewriter[id].shape())) return std::nullopt;
  return rewriter[id].operands[1];
}

std::optional<NodeId> UpdateOverUpdate(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const Node& earlier = rewriter.source_of(node);
  if (earlier.op != Op::kUpdate || ElementCount(earlier.as<View>().shape()) == 0) return std::nullopt;
  const Region hidden = RegionReadBy(earlier.as<View>());
  if (Intersection(hidden, RegionReadBy(node.as<View>())) != hidden) return std::nullopt;
  return rewriter.Update(earlier.operands[0], node.operands[1], node.as<View>());
}

// A read skips the assignments that it misses, and takes its value from one that it lies within.
std::optional<NodeId> ViewOfUpdate(Rewriter& rewriter, NodeId id) {
  NodeId source = rewriter[id].operands[0];
  if (rewriter[source].op != Op::kUpdate) return std::nullopt;
  const View& view = rewriter[id].as<View>();
  const Region read = RegionReadBy(view);
  for (int looked = 0; rewriter[source].op == Op::kUpdate; ++looked) {
    if (looked >= kFreeLookBacks && --rewriter.ledger().look_backs < 0) return std::nullopt;
    const Node& update = rewriter[source];
    if (!Ascends(update.as<View>()) || ElementCount(update.as<View>().shape()) == 0) break;
    const Region written = RegionReadBy(update.as<View>());
    const std::optional<Region> shared = Intersection(read, written);
    if (shared == read) return rewriter.Viewed(update.operands[1], RelativeTo(written, view));
    if (shared) break;
    source = update.operands[0];
  }
  if (source == rewriter[id].operands[0]) return std::nullopt;
  return rewriter.Viewed(source, view);
}

// The starts are the node's last operands. One that leaves the window no room to slide is no matter.
std::optional<View> KnownWindow(const Rewriter& rewriter, const Node& node, const Shape& lengths) {
  const Shape& whole = rewriter.source_of(node).shape();
  const NodeId* starts = node.operands.end() - whole.size();
  View window = View::Identity(lengths);
  for (int axis = 0; axis < whole.size(); ++axis) {
    const ValueFacts& start = rewriter.facts()[starts[axis]];
    const __int128 slack = whole[axis] - lengths[axis];
    const __int128 lowest = std::clamp<__int128>(start.min, 0, slack);
    const __int128 highest = std::clamp<__int128>(start.max, 0, slack);
    if (lowest != highest || rewriter.CarriesCheck(starts[axis])) return std::nullopt;
    window.starts[axis] = static_cast<int64_t>(lowest);
  }
  return window;
}

std::optional<NodeId> SliceAtKnownStarts(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const std::optional<View> window = KnownWindow(rewriter, node, node.shape());
  if (!window) return std::nullopt;
  return rewriter.Viewed(node.operands[0], *window);
}

std::optional<NodeId> UpdateAtKnownStarts(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const std::optional<View> window = KnownWindow(rewriter, node, rewriter[node.operands[1]].shape());
  if (!window) return std::nullopt;
  return rewriter.Update(node.operands[0], node.operands[1], *window);
}

}  // namespace

std::span<const StructuralRule> UpdateRules() {
  static constexpr auto kRules = std::to_array<StructuralRule>({
      {"update-of-nothing", Op::kUpdate, UpdateOfNothing},
      {"update-ascending", Op::kUpdate, UpdateAscending},
      {"update-of-all", Op::kUpdate, UpdateOfAll},
      {"update-over-update", Op::kUpdate, UpdateOverUpdate},
      {"view-of-update", Op::kView, ViewOfUpdate},
      {"slice-at-known-starts", Op::kDynamicSlice, SliceAtKnownStarts},
      {"update-at-known-starts", Op::kDynamicUpdate, UpdateAtKnownStarts},
  });
  return kRules;
}

}  // namespace bitlathe
