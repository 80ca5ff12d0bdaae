// Gathers, and the checks on their indices.
#include <algorithm>
#include <array>

#include "compiler/simplify/structural_rules.h"

namespace bitlathe {
namespace {

// Element i of a vector is `start + step * i`.
struct Progression {
  __int128 start;
  __int128 step;
};

std::optional<Progression> ConstantProgression(const Tensor& value) {
  const auto at = [&](int64_t i) { return NumberOf(value.dtype(), value.At(i)); };
  const int64_t count = value.type().element_count();
  const Progression line{at(0), count > 1 ? at(1) - at(0) : 0};
  for (int64_t i = 2; i < count; ++i) {
    if (at(i) - at(i - 1) != line.step) return std::nullopt;
  }
  return line;
}

std::optional<Progression> AsProgression(const Rewriter& rewriter, NodeId id, int depth);

// As if the node's own operation did not wrap.
std::optional<Progression> UnwrappedProgression(const Rewriter& rewriter, const Node& node, int depth) {
  constexpr __int128 kMaxFactor = __int128{1} << 60;
  if (node.op == Op::kIota) return Progression{0, 1};
  if (node.op == Op::kConstant) return ConstantProgression(node.as<ConstantAttrs>().value);
  if (node.operands.empty() || depth == 0) return std::nullopt;
  const std::optional<Progression> a = AsProgression(rewriter, node.operands.front(), depth - 1);
  if (!a) return std::nullopt;
  if (node.op == Op::kCast || (node.op == Op::kView && a->step == 0)) return a;
  if (node.op == Op::kNeg) return Progression{-a->start, -a->step};
  if (node.op == Op::kView) {
    const View& view = node.as<View>();
    return Progression{a->start + a->step * view.starts[0], a->step * view.axes[0].step};
  }
  const std::optional<Progression> b = AsProgression(rewriter, node.operands.back(), depth - 1);
  if (!b) return std::nullopt;
  if (node.op == Op::kAdd) return Progression{a->start + b->start, a->step + b->step};
  if (node.op == Op::kSub) return Progression{a->start - b->start, a->step - b->step};
  const bool shifts = node.op == Op::kShl && b->start >= 0 && b->start < BitWidth(node.dtype());
  const __int128 factor = shifts ? __int128{1} << b->start : b->start;
  const bool scales = (node.op == Op::kMul || shifts) && b->step == 0;
  const bool may_overflow = factor > kMaxFactor || factor < -kMaxFactor;
  if (!scales || may_overflow) return std::nullopt;
  return Progression{a->start * factor, a->step * factor};
}

std::optional<Progression> AsProgression(const Rewriter& rewriter, NodeId id, int depth) {
  const Node& node = rewriter[id];
  if (!IsInteger(node.dtype())) return std::nullopt;
  if (const std::optional<Bits> splat = rewriter.SplatValue(id))
    return Progression{NumberOf(node.dtype(), *splat), 0};
  if (node.type.rank() != 1 || node.shape()[0] < 2) return std::nullopt;
  const std::optional<Progression> line = UnwrappedProgression(rewriter, node, depth);
  if (!line) return std::nullopt;
  const __int128 last = line->start + line->step * (node.shape()[0] - 1);
  const ValueFacts ends{.min = std::min(line->start, last), .max = std::max(line->start, last)};
  return ends.FitsIn(node.dtype()) ? line : std::nullopt;
}

// The indices of a gather, if they are evenly spaced along `axis` and the same along the others.
std::optional<Progression> IndexProgression(const Rewriter& rewriter, NodeId indices, int axis) {
  constexpr int kDepth = 5;
  const Node& node = rewriter[indices];
  if (node.type.rank() == 1 || rewriter.SplatValue(indices)) return AsProgression(rewriter, indices, kDepth);
  if (node.op != Op::kView || node.as<View>().axes[axis].source == View::kBroadcast) return std::nullopt;
  const std::optional<Progression> line = AsProgression(rewriter, node.operands[0], kDepth);
  if (!line) return std::nullopt;
  const View& view = node.as<View>();
  return Progression{line->start + line->step * view.starts[0], line->step * view.axes[axis].step};
}

std::optional<NodeId> GatherAsView(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const Shape& source = rewriter.source_of(node).shape();
  const int axis = node.as<AxisAttrs>().axis;
  const int64_t count = node.shape()[axis];
  const std::optional<Progression> line = IndexProgression(rewriter, node.operands[1], axis);
  if (!line) return std::nullopt;
  const __int128 last = line->start + line->step * (count - 1);
  if (std::min(line->start, last) < 0 || std::max(line->start, last) >= source[axis]) return std::nullopt;
  View view =
      View::Slice(source, axis, static_cast<int64_t>(line->start), count, static_cast<int64_t>(line->step));
  if (line->step == 0) view.axes[axis] = {View::kBroadcast, 0, count};
  return rewriter.Viewed(node.operands[0], view);
}

// The narrower value of which a node is a copy, if it is one.
std::optional<NodeId> BeforeWidening(const Rewriter& rewriter, NodeId id) {
  const Node& cast = rewriter[id];
  if (cast.op != Op::kCast) return std::nullopt;
  const DType from = rewriter.source_of(cast).dtype();
  if (!IsInteger(from) || ByteSize(from) > ByteSize(cast.dtype())) return std::nullopt;
  if (!rewriter.facts()[cast.operands[0]].FitsIn(cast.dtype())) return std::nullopt;
  return cast.operands[0];
}

// Widening happens before a broadcast or a reshape, so it may lie under either.
std::optional<NodeId> GatherByNarrowIndices(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  NodeId indices = node.operands[1];
  const Node* view = rewriter[indices].op == Op::kView ? &rewriter[indices] : nullptr;
  if (view != nullptr) indices = view->operands[0];
  const Shape& shape = rewriter[indices].shape();
  if (rewriter[indices].op == Op::kReshape) indices = rewriter[indices].operands[0];
  const std::optional<NodeId> narrow = BeforeWidening(rewriter, indices);
  if (!narrow) return std::nullopt;
  indices = rewriter.Reshape(*narrow, shape);
  if (view != nullptr) indices = rewriter.Viewed(indices, view->as<View>());
  return rewriter.Like(node, {node.operands[0], indices});
}

std::optional<NodeId> RequireProved(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const ValueFacts& facts = rewriter.facts()[node.operands[0]];
  if (facts.min < node.as<RequireAttrs>().low || facts.max > node.as<RequireAttrs>().high)
    return std::nullopt;
  return node.operands[0];
}

std::optional<NodeId> RequireBeforeWidening(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const std::optional<NodeId> narrow = BeforeWidening(rewriter, node.operands[0]);
  if (!narrow) return std::nullopt;
  return rewriter.Cast(rewriter.Like(node, {*narrow}), node.dtype());
}

// Checks that differ only in their messages fail together, and the first is the one reported.
std::optional<NodeId> RequireOnce(Rewriter& rewriter, NodeId id) {
  const NodeId first = rewriter.FirstCheckLike(id);
  if (first == id) return std::nullopt;
  return rewriter.Like(rewriter[first], rewriter[first].operands);
}

}  // namespace

std::span<const StructuralRule> LookupRules() {
  static constexpr auto kRules = std::to_array<StructuralRule>({
      {"gather-as-view", Op::kGather, GatherAsView},
      {"gather-by-narrow-indices", Op::kGather, GatherByNarrowIndices},
      {"require-proved", Op::kRequire, RequireProved},
      {"require-before-widening", Op::kRequire, RequireBeforeWidening},
      {"require-once", Op::kRequire, RequireOnce},
  });
  return kRules;
}

}  // namespace bitlathe
