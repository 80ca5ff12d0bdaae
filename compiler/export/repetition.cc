#include "compiler/export/repetition.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "compiler/analysis/reshape_groups.h"
#include "compiler/export/refusal.h"

namespace bitlathe {
namespace {

// How the computation varies along one axis of a node. Along a fixed axis it may vary in any way.
struct Axis {
  Polynomial extent;
  int64_t period = 1;
  std::vector<Polynomial> cuts;  // Where pieces start.
  // If it is several axes flattened, of which an inner one is open: those. It has no period then.
  std::vector<Axis> flattened;

  bool IsOpen() const { return !extent.IsConstant(); }
  bool IsPlain() const { return period == 1 && cuts.empty() && flattened.empty(); }
};
using Axes = std::vector<Axis>;

Status NotPeriodic() { return Irregular("the pieces of an array"); }

Status NotWhole() {
  return NeedsAFixedExtent(
      "it flattens axes of which an inner one is open, and then slices, joins or regroups them");
}

Status AddPeriod(Axis& axis, int64_t period) {
  if (!axis.extent.MovesInStepsOf(period)) return NotPeriodic();
  axis.period = std::lcm(axis.period, period);
  return OkStatus();
}

// `axis` is computed from `other` too, index for index.
Status Join(Axis& axis, const Axis& other) {
  if (!axis.IsOpen() || other.IsPlain()) return OkStatus();
  if (axis.IsPlain()) {
    axis = other;
    return OkStatus();
  }
  if (!std::ranges::equal(axis.flattened, other.flattened, {}, &Axis::extent, &Axis::extent))
    return NotWhole();
  for (size_t i = 0; i < axis.flattened.size(); ++i)
    BITLATHE_TRY(Join(axis.flattened[i], other.flattened[i]));
  axis.cuts.insert(axis.cuts.end(), other.cuts.begin(), other.cuts.end());
  return AddPeriod(axis, other.period);
}

// Element `i` of `piece` goes to `start + step * i` of `axis`.
Status Place(Axis& axis, const Axis& piece, const Polynomial& start, int64_t step) {
  if (!axis.IsOpen()) return OkStatus();
  if (start == 0 && step == 1 && piece.extent == axis.extent) return Join(axis, piece);
  if (!axis.flattened.empty() || !piece.flattened.empty()) return NotWhole();
  std::vector<Polynomial> cuts = piece.cuts;
  cuts.insert(cuts.end(), {0, piece.extent});
  for (const Polynomial& cut : cuts) axis.cuts.push_back(start + cut * step + (step < 0 ? 1 : 0));
  return AddPeriod(axis, piece.period * std::abs(step));
}

// The first index of a slice that lies beyond a cut in its source.
StatusOr<Polynomial> CutInSlice(const Polynomial& cut, const Polynomial& start, int64_t step) {
  const Polynomial distance = step > 0 ? cut - start - 1 : start - cut;
  if (!distance.MovesInStepsOf(step)) return NotPeriodic();
  return distance.DividedBy(std::abs(step)) + 1;
}

int64_t InnerCount(std::span<const Axis> group) {
  int64_t count = 1;
  for (const Axis& axis : group.subspan(1)) count *= axis.extent.coefficient(0);
  return count;
}

bool HasOpenInnerAxis(std::span<const Axis> group) {
  return std::ranges::any_of(group.subspan(1), &Axis::IsOpen);
}

// The outermost axis of `to`, which holds the same elements as `from`. Any others are plain.
StatusOr<Axis> Regrouped(const Axes& from, const Axes& to) {
  Axis outer{to[0].extent};
  if (HasOpenInnerAxis(to)) {
    if (from.size() > 1 || !from[0].IsPlain()) return NotWhole();
  } else if (HasOpenInnerAxis(from)) {
    if (to.size() > 1) return NotWhole();
    outer.flattened = from;
  } else {
    const int64_t merged = InnerCount(from);
    const int64_t split = InnerCount(to);
    const int64_t period = from[0].period * merged;
    BITLATHE_TRY(AddPeriod(outer, period / std::gcd(period, split)));
    for (const Polynomial& cut : from[0].cuts) {
      const Polynomial position = cut * merged;
      if (!position.MovesInStepsOf(split)) return NotPeriodic();
      // A row that the cut runs through is a piece of its own.
      outer.cuts.insert(outer.cuts.end(),
                        {position.DividedBy(split), (position + (split - 1)).DividedBy(split)});
    }
  }
  return outer;
}

class Prover {
 public:
  Prover(const OpenGraph& open, const SamplePoints& points)
      : open_(open),
        graph_(open.graph()),
        origin_(points.points().front()),
        distant_(points.points().back()),
        axes_(graph_.size()),
        holds_open_sum_(graph_.size()) {}

  StatusOr<Repetition> Run() && {
    const std::vector<bool> live = graph_.LiveNodes();
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const Node& node = graph_[id];
      for (const Polynomial& extent : open_.shape(id)) axes_[id].push_back({extent});
      if (!live[id] || node.type.element_count() == 0) continue;
      BITLATHE_TRY(FollowOpenSums(id));
      BITLATHE_TRY(Visit(id, axes_[id]));
      for (Axis& axis : axes_[id]) BITLATHE_TRY(Settle(axis));
    }
    return std::move(result_);
  }

 private:
  // Guards the order of the cuts and the two ends, and keeps the cuts that lie between the ends.
  Status Settle(Axis& axis) {
    for (Axis& part : axis.flattened) BITLATHE_TRY(Settle(part));
    std::vector<Polynomial> marks = std::exchange(axis.cuts, {});
    if (!axis.extent.MovesInStepsOf(axis.period)) return NotPeriodic();
    if (marks.empty()) return OkStatus();
    marks.insert(marks.end(), {0, axis.extent});
    std::ranges::sort(marks, {}, [&](const Polynomial& mark) { return mark.At(origin_); });
    marks.erase(std::ranges::unique(marks).begin(), marks.end());
    for (size_t i = 0; i < marks.size(); ++i) {
      if (i > 0) Guard(marks[i] - marks[i - 1] - 1);
      if (marks[i].At(origin_) <= 0 || marks[i].At(origin_) >= axis.extent.At(origin_)) continue;
      if (!marks[i].MovesInStepsOf(axis.period)) return NotPeriodic();
      if (axis.IsOpen()) axis.cuts.push_back(marks[i]);
    }
    return OkStatus();
  }

  void Guard(const Polynomial& guard) {
    if (std::ranges::count(result_.guards, guard) == 0) result_.guards.push_back(guard);
  }

  Status FollowOpenSums(NodeId id) {
    const Node& node = graph_[id];
    for (size_t i = 0; i < node.operands.size(); ++i) {
      if (!holds_open_sum_[node.operands[i]]) continue;
      holds_open_sum_[id] = true;
      result_.may_simplify &= node.op == Op::kView || node.op == Op::kReshape;
      // Lowering too would conclude from the range that an index needs no clamp.
      if (i > 0 && (node.op == Op::kGather || node.op == Op::kDynamicSlice || node.op == Op::kDynamicUpdate))
        return NeedsAFixedExtent("it takes an index from a sum along an open axis");
    }
    return OkStatus();
  }

  Status Visit(NodeId id, Axes& axes) {
    const Node& node = graph_[id];
    const auto has_open_axis = [&](NodeId of) { return std::ranges::any_of(axes_[of], &Axis::IsOpen); };
    if (!has_open_axis(id) && std::ranges::none_of(node.operands, has_open_axis)) return OkStatus();
    const auto operand = [&](int i) -> const Axes& { return axes_[node.operands[i]]; };
    switch (node.op) {
      case Op::kInput: return OkStatus();
      case Op::kIota: return NeedsAFixedExtent("it counts along an open axis, as arange and argmax do");
      case Op::kView: return VisitView(id, operand(0), axes);
      case Op::kReshape: return Reshape(operand(0), axes);
      case Op::kReinterpret: {
        Axes bytes = operand(0);
        bytes.push_back({ByteSize(graph_[node.operands[0]].dtype())});
        axes.push_back({ByteSize(node.dtype())});
        BITLATHE_TRY(Reshape(bytes, axes));
        axes.pop_back();
        return OkStatus();
      }
      case Op::kPackBits: return JoinAll(axes, operand(0));
      case Op::kConcat: return VisitConcat(node, axes);
      case Op::kUpdate: {
        axes = operand(0);
        if (graph_[node.operands[1]].type.element_count() == 0) return OkStatus();
        for (size_t i = 0; i < axes.size(); ++i)
          BITLATHE_TRY(Place(axes[i], operand(1)[i], open_.starts(id)[i], node.as<View>().axes[i].step));
        return OkStatus();
      }
      case Op::kDynamicSlice: return JoinWindow(axes, operand(0));
      case Op::kDynamicUpdate: axes = operand(0); return JoinWindow(axes, operand(1));
      case Op::kGather: {
        const int along = node.as<AxisAttrs>().axis;
        if (operand(0)[along].IsOpen()) return NeedsAFixedExtent("it looks elements up along an open axis");
        axes = operand(1);
        return JoinAll(axes, operand(0), along);
      }
      case Op::kReduce: return VisitReduce(id, operand(0), axes);
      case Op::kScan:
      case Op::kRequire: return JoinAll(axes, operand(0));
      case Op::kTopK: return JoinAll(axes, operand(0), node.type.rank() - 1);
      default:
        if (!IsElementwise(node.op)) return NeedsAFixedExtent("`{}` has an open axis", Info(node.op).name);
        for (const NodeId each : node.operands) BITLATHE_TRY(JoinAll(axes, axes_[each]));
        return OkStatus();
    }
  }

  static Status JoinAll(Axes& axes, const Axes& others, int except = -1) {
    for (int i = 0; i < axes.size(); ++i) {
      if (i != except) BITLATHE_TRY(Join(axes[i], others[i]));
    }
    return OkStatus();
  }

  static Status JoinWindow(Axes& axes, const Axes& others) {
    for (size_t i = 0; i < axes.size(); ++i) {
      if ((axes[i].IsOpen() || others[i].IsOpen()) && axes[i].extent != others[i].extent)
        return NeedsAFixedExtent("it places a window at run time along an open axis");
    }
    return JoinAll(axes, others);
  }

  Status VisitView(NodeId id, const Axes& source, Axes& axes) {
    const View& view = graph_[id].as<View>();
    for (int from = 0; from < source.size(); ++from) {
      if (!source[from].IsOpen()) continue;
      const auto named = std::ranges::find(view.axes, from, &View::Axis::source);
      const bool is_named = named != view.axes.end();
      Axis dropped{1};
      BITLATHE_TRY(Slice(source[from], open_.starts(id)[from], is_named ? named->step : 1,
                         is_named ? axes[named - view.axes.begin()] : dropped));
    }
    return OkStatus();
  }

  Status Slice(const Axis& source, const Polynomial& start, int64_t step, Axis& slice) {
    if (start == 0 && step == 1 && slice.extent == source.extent) return Join(slice, source);
    if (!source.flattened.empty()) return NotWhole();
    if (!start.MovesInStepsOf(source.period)) return NotPeriodic();
    if (slice.IsOpen()) slice.period = source.period / std::gcd(source.period, step);
    for (const Polynomial& cut : source.cuts) {
      BITLATHE_ASSIGN(slice.cuts.emplace_back(), CutInSlice(cut, start, step));
    }
    return Settle(slice);
  }

  std::vector<ReshapeGroup> GroupsAt(const Point& point, const Axes& from, const Axes& to) const {
    TensorType types[2];
    for (const Axis& axis : from) types[0].shape.push_back(axis.extent.At(point));
    for (const Axis& axis : to) types[1].shape.push_back(axis.extent.At(point));
    return ReshapeGroups(types[0], types[1]);
  }

  Status Reshape(const Axes& source, Axes& axes) const {
    Axes parts;
    for (const Axis& axis : source) {
      if (axis.flattened.empty()) parts.push_back(axis);
      parts.insert(parts.end(), axis.flattened.begin(), axis.flattened.end());
    }
    const std::vector<ReshapeGroup> groups = GroupsAt(origin_, parts, axes);
    const auto same = [](const ReshapeGroup& a, const ReshapeGroup& b) {
      return a.from == b.from && a.to == b.to;
    };
    if (!std::ranges::equal(groups, GroupsAt(distant_, parts, axes), same)) return NotPeriodic();
    for (const ReshapeGroup& group : groups) {
      Axes from;
      Axes to;
      for (const int64_t axis : group.from) from.push_back(parts[axis]);
      for (const int64_t axis : group.to) to.push_back(axes[axis]);
      if (std::ranges::none_of(from, &Axis::IsOpen)) continue;
      BITLATHE_ASSIGN(axes[group.to[0]], Regrouped(from, to));
    }
    return OkStatus();
  }

  Status VisitConcat(const Node& node, Axes& axes) const {
    const int along = node.as<AxisAttrs>().axis;
    Polynomial start = 0;
    for (const NodeId piece : node.operands) {
      if (graph_[piece].type.element_count() == 0) continue;
      BITLATHE_TRY(JoinAll(axes, axes_[piece], along));
      BITLATHE_TRY(Place(axes[along], axes_[piece][along], start, 1));
      start = start + axes_[piece][along].extent;
    }
    return OkStatus();
  }

  Status VisitReduce(NodeId id, const Axes& source, Axes& axes) {
    const auto& reduction = graph_[id].as<ReduceAttrs>();
    axes.clear();
    for (int i = 0; i < source.size(); ++i) {
      if (!std::ranges::binary_search(reduction.axes, i)) {
        axes.push_back(source[i]);
      } else if (source[i].IsOpen() && reduction.combine != Op::kMin && reduction.combine != Op::kMax) {
        if (IsFloat(graph_[id].dtype())) {
          return NeedsAFixedExtent(
              "it adds or multiplies floats along an open axis, where NumPy's order depends on the extent");
        }
        holds_open_sum_[id] = reduction.combine == Op::kAdd || holds_open_sum_[id];
      }
    }
    return OkStatus();
  }

  const OpenGraph& open_;
  const Graph& graph_;
  Point origin_;
  Point distant_;
  std::vector<Axes> axes_;  // By node.
  std::vector<bool> holds_open_sum_;
  Repetition result_;
};

}  // namespace

StatusOr<Repetition> ProveRepetition(const OpenGraph& graph, const SamplePoints& points) {
  return Prover(graph, points).Run();
}

}  // namespace bitlathe
