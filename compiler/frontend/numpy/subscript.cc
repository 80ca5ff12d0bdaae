#include "compiler/frontend/numpy/subscript.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "compiler/frontend/numpy/coerce.h"
#include "compiler/frontend/numpy/look_up.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// An index, as a basic one followed by look-ups along axes that it leaves whole.
struct ParsedIndex {
  struct LookUp {
    int axis;  // Of the array that is indexed.
    NodeId indices;
    std::optional<int64_t> mask_extent;  // If they are where a mask is true.
    const Array* array = nullptr;        // If they were given as one.
  };

  View view;
  std::vector<LookUp> look_ups;
  bool has_ellipsis = false;
  // Whether a slice, ellipsis or new axis stands between two integers or arrays. NumPy then puts
  // the look-ups' axes first.
  bool is_scattered = false;
};

Status RefuseMask() {
  return InvalidArgument(
      "boolean masks are out of scope, except to read by a constant one on one axis, or to assign one value "
      "by "
      "one that is the whole index: use np.where");
}

Status RefuseScalar() {
  return InvalidArgument("cannot assign into a scalar: make it an array with np.array");
}

class IndexParser {
 public:
  // If `integers_now`, an index of rank 0 is computed at once instead of becoming a look-up.
  IndexParser(Context& context, bool integers_now) : context_(context), integers_now_(integers_now) {}

  StatusOr<ParsedIndex> Parse(const Shape& shape, const Value& index) && {
    const std::span<const Value> items =
        IsKind(index, Collection::kTuple) ? *index.sequence() : std::span(&index, 1);
    BITLATHE_TRY(context_.Spend(std::ssize(items)));
    for (const Value& item : items) BITLATHE_TRY(Add(item));
    BITLATHE_ASSIGN(parsed_.view, BasicIndexView(shape, subscripts_));
    // Axes after the ellipsis were counted as if it stood for none.
    for (size_t i = look_ups_before_ellipsis_; parsed_.has_ellipsis && i < parsed_.look_ups.size(); ++i) {
      parsed_.look_ups[i].axis += static_cast<int>(shape.size()) - axes_named_;
    }
    return std::move(parsed_);
  }

 private:
  Status Add(const Value& item) {
    if (item.is<None>()) {
      subscripts_.push_back({Subscript::kNewAxis});
    } else if (item.is<Ellipsis>()) {
      subscripts_.push_back({Subscript::kEllipsis});
      parsed_.has_ellipsis = true;
      look_ups_before_ellipsis_ = parsed_.look_ups.size();
    } else if (IsKind(item, Collection::kSlice)) {
      BITLATHE_ASSIGN(subscripts_.emplace_back(), ToRange(context_, *item.collection()));
      ++axes_named_;
    } else {
      parsed_.is_scattered =
          parsed_.is_scattered || (after_last_pick_ > 0 && after_last_pick_ < subscripts_.size());
      BITLATHE_TRY(AddPick(item));
      after_last_pick_ = subscripts_.size();
      ++axes_named_;
    }
    return OkStatus();
  }

  // An integer, or an array of them.
  Status AddPick(const Value& item) {
    if (!item.is<Int>()) {
      const bool is_empty_list = item.sequence() != nullptr && item.sequence()->empty();
      BITLATHE_ASSIGN(const NodeId indices,
                      ToNode(context_, item, is_empty_list ? std::optional(DType::kInt64) : std::nullopt));
      const TensorType& type = context_.graph.type(indices);
      if (type.dtype == DType::kBool) return AddMask(indices);
      if (!IsInteger(type.dtype))
        return InvalidArgument("an index must be an integer, not {}", Describe(item));
      if (type.rank() > 0 || !(integers_now_ || context_.IsSmallConstant(indices))) {
        subscripts_.emplace_back();
        parsed_.look_ups.push_back({.axis = axes_named_, .indices = indices, .array = item.array()});
        return OkStatus();
      }
    }
    BITLATHE_ASSIGN(const int64_t position, ToInt64(context_, item));
    subscripts_.push_back({Subscript::kIndex, position});
    return OkStatus();
  }

  Status AddMask(NodeId mask) {
    if (context_.graph.rank(mask) != 1) return RefuseMask();
    const StatusOr<Tensor> known = context_.Known(mask, Purpose::kCondition);
    if (!known.ok()) return absl::IsInvalidArgument(known.status()) ? RefuseMask() : known.status();
    const int64_t extent = known->shape()[0];
    context_.Hold(extent * static_cast<int64_t>(sizeof(int64_t)));
    BITLATHE_TRY(context_.Spend());
    int64_t count = 0;
    for (int64_t i = 0; i < extent; ++i) count += static_cast<int64_t>(known->At(i));
    const Tensor positions = Tensor::Allocate({DType::kInt64, {count}});
    for (int64_t i = 0, next = 0; i < extent; ++i) {
      if (known->At(i) != 0) positions.Set(next++, i);
    }
    subscripts_.emplace_back();
    parsed_.look_ups.push_back({axes_named_, context_.graph.Constant(positions), extent});
    return OkStatus();
  }

  Context& context_;
  bool integers_now_;
  ParsedIndex parsed_;
  std::vector<Subscript> subscripts_;
  int axes_named_ = 0;
  size_t after_last_pick_ = 0;
  size_t look_ups_before_ellipsis_ = 0;
};

// The axes of the basic index's view that the look-ups pick from.
Dims PickedAxes(const ParsedIndex& index) {
  Dims axes;
  for (const ParsedIndex::LookUp& look_up : index.look_ups) {
    axes.push_back(std::ranges::find(index.view.axes, look_up.axis, &View::Axis::source) -
                   index.view.axes.begin());
  }
  return axes;
}

// Several look-ups become one, by a row-major position in their axes merged.
StatusOr<NodeId> ApplyLookUps(Context& context, NodeId source, const ParsedIndex& index) {
  Builder& graph = context.graph;
  const Dims picked_axes = PickedAxes(index);
  int64_t merged_extent = 1;
  NodeId positions = 0;
  bool is_first = true;
  for (const auto& [array_axis, unchecked, mask_extent, array] : index.look_ups) {
    const auto* along = std::ranges::find(index.view.axes, array_axis, &View::Axis::source);
    if (mask_extent.value_or(along->count) != along->count) {
      return InvalidArgument("the mask has {} elements, but axis {} has {}", *mask_extent, array_axis,
                             along->count);
    }
    BITLATHE_ASSIGN(const NodeId indices, CheckedIndices(context, unchecked, array_axis, along->count));
    if (std::exchange(is_first, false)) {
      positions = indices;
    } else {
      BITLATHE_TRY(BroadcastShapes(graph.shape(positions), graph.shape(indices)).status());
      const NodeId scaled =
          graph.ApplyLiteral(Op::kMul, graph.Convert(positions, DType::kInt64), along->count);
      positions = graph.Apply(Op::kAdd, {scaled, graph.Convert(indices, DType::kInt64)});
    }
    merged_extent *= along->count;
  }
  const int destination = index.is_scattered ? 0 : static_cast<int>(picked_axes.front());
  Dims order;
  Shape shape;
  for (int axis = 0; axis < graph.rank(source); ++axis) {
    if (HasAxis(picked_axes, axis)) continue;
    order.push_back(axis);
    shape.push_back(graph.shape(source)[axis]);
  }
  order.insert(order.begin() + destination, picked_axes.begin(), picked_axes.end());
  shape.insert(shape.begin() + destination, merged_extent);
  return TakeChecked(graph, graph.Shaped(graph.Permute(source, order), shape), positions, destination);
}

// NumPy fills a look-up's result one position after another, so their axes are outermost in memory.
AxisOrder LookUpOrder(const Array& view, const ParsedIndex& index, const Array& result) {
  const Dims picked = PickedAxes(index);
  const AxisOrder others = Without(KeptOrder(view), picked);
  if (!others) return std::nullopt;
  const int64_t first = index.is_scattered ? 0 : picked.front();
  const int64_t rank = result.rank() - std::ssize(*others);
  const Shape positions(result.shape().begin() + first, result.shape().begin() + first + rank);
  // The order of the indices counts only if each picks one element.
  std::vector<const Array*> indices;
  for (const ParsedIndex::LookUp& look_up : index.look_ups) {
    if (look_up.array != nullptr && ElementCount(positions) == result.type.element_count())
      indices.push_back(look_up.array);
  }
  AxisOrder order = IterationOrder(positions, indices);
  if (!order) return std::nullopt;
  for (int64_t& axis : *order) axis += first;
  for (int64_t axis : *others) order->push_back(axis < first ? axis : axis + rank);
  return order;
}

// `value` in the type and shape of `target`.
StatusOr<NodeId> Assignable(Context& context, const Value& value, const TensorType& target) {
  Builder& graph = context.graph;
  BITLATHE_ASSIGN(const NodeId node, ToNode(context, value, target.dtype));
  Shape shape = graph.shape(node);
  while (shape.size() > target.rank() && shape.front() == 1) shape.erase(shape.begin());
  if (!BroadcastsTo(shape, target.shape)) {
    return InvalidArgument("cannot assign a value of shape {} to {}: it must broadcast",
                           ToString(graph.shape(node)), ToString(target));
  }
  return graph.Broadcast(graph.Shaped(node, shape), target.shape);
}

// `array[mask] = value` is a select, if every place that the mask picks gets the same value.
Status SetMasked(Context& context, Array& array, Array& mask, const Value& value) {
  if (array.is_scalar) return RefuseScalar();
  BITLATHE_ASSIGN(const NodeId fill, ToNode(context, value, array.dtype()));
  Builder& graph = context.graph;
  const int axes_left = array.rank() - mask.rank();
  if (axes_left < 0 || !std::equal(mask.shape().begin(), mask.shape().end(), array.shape().begin())) {
    return InvalidArgument("a mask of shape {} does not fit {}", ToString(mask.shape()),
                           ToString(array.type));
  }
  if (graph.rank(fill) > axes_left) return RefuseMask();
  const Shape place(array.shape().end() - axes_left, array.shape().end());
  if (!BroadcastsTo(graph.shape(fill), place)) {
    return InvalidArgument("cannot assign a value of shape {} to places of shape {}: it must broadcast",
                           ToString(graph.shape(fill)), ToString(place));
  }
  Shape padded = mask.shape();
  padded.resize(array.rank(), 1);
  BITLATHE_ASSIGN(const NodeId chosen, Read(context, mask));
  BITLATHE_ASSIGN(const NodeId old, Read(context, array));
  return Write(context, array, graph.Apply(Op::kSelect, {graph.Shaped(chosen, padded), fill, old}));
}

}  // namespace

StatusOr<Subscript> ToRange(Context& context, const Collection& slice) {
  std::array<std::optional<int64_t>, 3> parts;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (slice.items[i].is<None>()) continue;
    BITLATHE_ASSIGN(parts[i], ToInt64(context, slice.items[i], Overflow::kSaturate));
  }
  return Subscript{Subscript::kRange, parts[0], parts[1], parts[2].value_or(1)};
}

StatusOr<Value> GetItem(Context& context, Array& array, const Value& index) {
  BITLATHE_ASSIGN(const ParsedIndex parsed, IndexParser(context, false).Parse(array.shape(), index));
  BITLATHE_ASSIGN(Array * view, ViewOf(context, array, parsed.view));
  if (parsed.look_ups.empty())
    return view->rank() == 0 && !parsed.has_ellipsis ? NewResult(context, view->node) : view;

  BITLATHE_ASSIGN(const NodeId taken, ApplyLookUps(context, view->node, parsed));
  Array* result = NewResult(context, taken, array.big_endian);
  const auto is_single = [&](const ParsedIndex::LookUp& look_up) {
    return context.graph.rank(look_up.indices) == 0;
  };
  if (result->is_scalar || !std::ranges::all_of(parsed.look_ups, is_single))
    return LaidOut(result, LookUpOrder(*view, parsed, *result));
  // NumPy gives a view here, of a part that is not known until run time.
  MarkMayShare(array, *result);
  result->strides = view->strides;
  for (int64_t axis : PickedAxes(parsed) | std::views::reverse) {
    if (result->strides) result->strides->erase(result->strides->begin() + axis);
  }
  return result;
}

bool IsMask(const Value& index) { return index.array() != nullptr && index.array()->dtype() == DType::kBool; }

StatusOr<Array*> ViewToAssign(Context& context, Array& array, const Value& index) {
  if (array.is_scalar) return RefuseScalar();
  BITLATHE_ASSIGN(const ParsedIndex parsed, IndexParser(context, true).Parse(array.shape(), index));
  if (!parsed.look_ups.empty()) {
    return InvalidArgument(
        "assignment through an index array, or through this mask, is not supported: assign to slices, or use "
        "np.where");
  }
  return ViewOf(context, array, parsed.view);
}

Status SetItem(Context& context, Array& array, const Value& index, const Value& value) {
  if (IsMask(index)) return SetMasked(context, array, *index.array(), value);
  BITLATHE_ASSIGN(Array * target, ViewToAssign(context, array, index));
  BITLATHE_ASSIGN(const NodeId node, Assignable(context, value, target->type));
  return Write(context, *target, node);
}

}  // namespace bitlathe::frontend
