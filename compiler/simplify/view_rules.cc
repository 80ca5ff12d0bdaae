// Views, reshapes and reinterpretations. The form that they tend to is
//
//   view(reshape(pointwise work(core(source))))
//
// in which a reshape has no axis of one element and does something that no view can.
#include <algorithm>
#include <array>

#include "compiler/analysis/reshape_groups.h"
#include "compiler/simplify/strided.h"
#include "compiler/simplify/structural_rules.h"
#include "compiler/simplify/view_parts.h"

namespace bitlathe {
namespace {

bool Regroups(const Node& node) { return node.op == Op::kReshape || node.op == Op::kReinterpret; }

// The same bytes as another type.
NodeId Regrouped(Rewriter& rewriter, NodeId source, const TensorType& type) {
  return rewriter[source].dtype() == type.dtype ? rewriter.Reshape(source, type.shape)
                                                : rewriter.Reinterpret(source, type);
}

std::optional<NodeId> ViewOfView(Rewriter& rewriter, NodeId id) {
  const Node& inner = rewriter.source_of(rewriter[id]);
  if (inner.op != Op::kView) return std::nullopt;
  return rewriter.Viewed(inner.operands[0], inner.as<View>().Then(rewriter[id].as<View>()));
}

std::optional<NodeId> ViewOfReshape(Rewriter& rewriter, NodeId id) {
  const Node& reshape = rewriter.source_of(rewriter[id]);
  if (reshape.op != Op::kReshape || IsIdentity(Core(rewriter[id].as<View>()), reshape.shape()))
    return std::nullopt;
  const std::optional<NodeId> result = Read(rewriter, AsStrided(rewriter, id, 2));
  return result == id ? std::nullopt : result;
}

std::optional<NodeId> ReshapeOfViewOfReshape(Rewriter& rewriter, NodeId id) {
  const Node& view = rewriter.source_of(rewriter[id]);
  if (view.op != Op::kView || rewriter.source_of(view).op != Op::kReshape) return std::nullopt;
  const Strided elements = AsStrided(rewriter, id, 3);
  if (elements.source == rewriter[id].operands[0]) return std::nullopt;
  const std::optional<NodeId> result = Read(rewriter, elements);
  return result == id ? std::nullopt : result;
}

std::optional<NodeId> RegroupTwice(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (!Regroups(node)) return std::nullopt;
  const Node& inner = rewriter.source_of(node);
  const bool adds_unit_axes =
      inner.op == Op::kView && inner.type.element_count() == rewriter.source_of(inner).type.element_count() &&
      Core(inner.as<View>()) == Core(View::Identity(rewriter.source_of(inner).shape()));
  const bool changes_type_alone = inner.op == Op::kBitcast && node.op == Op::kReinterpret;
  if (!Regroups(inner) && !adds_unit_axes && !changes_type_alone) return std::nullopt;
  return Regrouped(rewriter, inner.operands[0], node.type);
}

std::optional<NodeId> BitcastOfReinterpret(Rewriter& rewriter, NodeId id) {
  const Node& inner = rewriter.source_of(rewriter[id]);
  if (inner.op != Op::kReinterpret || rewriter.IsShared(rewriter[id].operands[0])) return std::nullopt;
  return rewriter.Reinterpret(inner.operands[0], rewriter[id].type);
}

// A reshape is a view if it only adds or drops axes of one element, or regroups broadcast axes.
std::optional<NodeId> ReshapeAsView(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const Node& source = rewriter.source_of(node);
  View view{.starts = Dims(source.type.rank())};
  for (int64_t extent : node.shape()) view.axes.push_back({View::kBroadcast, 0, extent});
  const auto is_broadcast = [&](int64_t axis) {
    return source.op == Op::kView && source.as<View>().axes[axis].source == View::kBroadcast;
  };
  for (const ReshapeGroup& group : ReshapeGroups(source.type, node.type)) {
    if (group.from.size() == 1 && group.to.size() == 1) {
      view.axes[group.to[0]].source = static_cast<int>(group.from[0]);
      view.axes[group.to[0]].step = 1;
    } else if (!std::ranges::all_of(group.from, is_broadcast)) {
      return std::nullopt;
    }
  }
  return rewriter.Viewed(node.operands[0], view);
}

std::optional<NodeId> RegroupWithoutUnitAxes(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (!Regroups(node)) return std::nullopt;
  NodeId source = node.operands[0];
  if (rewriter[source].op == Op::kView)
    source = rewriter.Viewed(source, Core(View::Identity(rewriter[source].shape())));
  const TensorType squeezed{node.dtype(), WithoutUnitAxes(node.shape())};
  if (source == node.operands[0] && squeezed == node.type) return std::nullopt;
  return rewriter.Viewed(Regrouped(rewriter, source, squeezed), Expansion(View::Identity(node.shape())));
}

// Leaves out of the work each axis along which all the operands are broadcasts.
std::optional<NodeId> ComputeBeforeBroadcast(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const auto is_view = [&](NodeId operand) { return rewriter[operand].op == Op::kView; };
  if (!IsPointwise(node.op) || !std::ranges::all_of(node.operands, is_view)) return std::nullopt;
  View varying = View::Identity(node.shape());
  for (View::Axis& axis : varying.axes) {
    const auto is_broadcast = [&](NodeId operand) {
      return rewriter[operand].as<View>().axes[axis.source].source == View::kBroadcast;
    };
    if (std::ranges::all_of(node.operands, is_broadcast)) axis = {View::kBroadcast, 0, axis.count};
  }
  const View core = Core(varying);
  if (core.axes.size() == varying.axes.size()) return std::nullopt;
  NodeIds operands;
  for (NodeId operand : node.operands) {
    operands.push_back(
        rewriter.Viewed(rewriter[operand].operands[0], rewriter[operand].as<View>().Then(core)));
  }
  return rewriter.Viewed(rewriter.Like(node, std::move(operands)), Expansion(varying));
}

std::optional<NodeId> ComputeBeforeReshape(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (!IsPointwise(node.op)) return std::nullopt;
  const Shape* shape = nullptr;
  for (NodeId operand : node.operands) {
    if (rewriter.SplatValue(operand)) continue;
    if (rewriter[operand].op != Op::kReshape) return std::nullopt;
    const Shape& before = rewriter.source_of(rewriter[operand]).shape();
    if (shape != nullptr && *shape != before) return std::nullopt;
    shape = &before;
  }
  if (shape == nullptr) return std::nullopt;
  NodeIds operands;
  for (NodeId operand : node.operands) {
    const std::optional<Bits> splat = rewriter.SplatValue(operand);
    operands.push_back(splat ? rewriter.Splat(rewriter[operand].dtype(), *splat, *shape)
                             : rewriter[operand].operands[0]);
  }
  return rewriter.Reshape(rewriter.Like(node, std::move(operands)), node.shape());
}

}  // namespace

std::span<const StructuralRule> ViewRules() {
  static constexpr auto kRules = std::to_array<StructuralRule>({
      {"view-of-view", Op::kView, ViewOfView},
      {"view-of-reshape", Op::kView, ViewOfReshape},
      {"reshape-as-view", Op::kReshape, ReshapeAsView},
      {"reshape-twice", {}, RegroupTwice},
      {"reshape-without-unit-axes", {}, RegroupWithoutUnitAxes},
      {"reshape-of-view", Op::kReshape, ReshapeOfViewOfReshape},
      {"bitcast-of-reinterpret", Op::kBitcast, BitcastOfReinterpret},
      {"compute-before-broadcast", {}, ComputeBeforeBroadcast},
      {"compute-before-reshape", {}, ComputeBeforeReshape},
  });
  return kRules;
}

}  // namespace bitlathe
