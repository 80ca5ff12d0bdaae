#include "compiler/frontend/numpy/subscript.h"

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <utility>
#include <vector>

#include "compiler/frontend/numpy/coerce.h"
#include "compiler/frontend/numpy/data_sizes.h"
#include "compiler/frontend/numpy/look_up.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// An index, as a basic one followed by look-ups along axes that it leaves whole.
struct ParsedIndex {
  struct LookUp {
    int axis;                      // Of the array that is indexed.
    NodeId indices;                // Or a mask, which spans as many axes as it has.
    const Array* array = nullptr;  // If they were given as an array of integers.
  };

  View view;
  std::vector<LookUp> look_ups;
  bool has_ellipsis = false;
  // Whether a slice, ellipsis or new axis stands between two integers or arrays. NumPy then puts
  // the look-ups' axes first.
  bool is_scattered = false;
};

Status RefuseScalar() {
  return InvalidArgument("cannot assign into a scalar: make it an array with np.array");
}

class IndexParser {
 public:
  // If `integers_now`, an index of rank 0 from small inputs is computed at once instead of becoming a
  // look-up.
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
      const bool is_known = integers_now_ ? context_.DependenceOf(indices) < Dependence::kBulkData
                                          : context_.IsSmallConstant(indices);
      if (type.rank() > 0 || !is_known) {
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
    const int rank = context_.graph.rank(mask);
    if (rank == 0)
      return InvalidArgument("a single bool as an index is not supported: use None, or np.where");
    subscripts_.resize(subscripts_.size() + rank);
    parsed_.look_ups.push_back({axes_named_, mask});
    axes_named_ += rank - 1;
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

// A view's axes, reordered so that those of the look-ups stand together where NumPy puts their result.
struct Picked {
  Dims axes;  // The view's that the look-ups pick from.
  Dims order;
  Shape others;  // The view's other extents, with 1 at `axis`.
  int axis = 0;
  Shape extents;  // Of the look-ups' axes.

  Shape ShapeWith(const Shape& middle) const { return ReplaceAxis(others, axis, middle); }
};

StatusOr<Picked> PickAxes(const Builder& graph, const ParsedIndex& index) {
  Picked picked;
  Dims& axes = picked.axes;
  const Shape shape = index.view.shape();
  for (const auto& [array_axis, indices, array] : index.look_ups) {
    const bool is_mask = graph.dtype(indices) == DType::kBool;
    const auto first =
        std::ranges::find(index.view.axes, array_axis, &View::Axis::source) - index.view.axes.begin();
    for (int i = 0; i < (is_mask ? graph.rank(indices) : 1); ++i) {
      if (is_mask && graph.shape(indices)[i] != shape[first + i]) {
        return InvalidArgument("the mask has {} elements, but axis {} has {}", graph.shape(indices)[i],
                               array_axis + i, shape[first + i]);
      }
      axes.push_back(first + i);
      picked.extents.push_back(shape[first + i]);
    }
  }
  picked.axis = index.is_scattered ? 0 : static_cast<int>(axes.front());
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (HasAxis(axes, axis)) continue;
    picked.order.push_back(axis);
    picked.others.push_back(shape[axis]);
  }
  picked.order.insert(picked.order.begin() + picked.axis, axes.begin(), axes.end());
  picked.others.insert(picked.others.begin() + picked.axis, 1);
  return picked;
}

// Whether it is worth working out before the program runs.
bool IsFixed(Context& context, NodeId node) {
  return context.DependenceOf(node) <= Dependence::kScalarInputs;
}

// The row-major positions at which a mask is true.
StatusOr<NodeId> TruePositions(Context& context, NodeId mask) {
  if (!IsFixed(context, mask))
    return RepeatedPositions(context, mask, IndexTypeFor(context.graph.count(mask)));
  BITLATHE_ASSIGN(const Tensor known, context.Known(mask));
  const int64_t size = known.type().element_count();
  context.Hold(size * static_cast<int64_t>(sizeof(int64_t)));
  BITLATHE_TRY(context.Spend());
  int64_t count = 0;
  for (int64_t i = 0; i < size; ++i) count += static_cast<int64_t>(known.At(i));
  const Tensor positions = Tensor::Allocate({DType::kInt64, {count}});
  for (int64_t i = 0, next = 0; i < size; ++i) {
    if (known.At(i) != 0) positions.Set(next++, i);
  }
  return context.graph.Constant(positions);
}

// Several look-ups become one, by a row-major position in their axes merged.
StatusOr<NodeId> MergedPositions(Context& context, const ParsedIndex& index) {
  Builder& graph = context.graph;
  std::optional<NodeId> positions;
  for (auto [array_axis, indices, array] : index.look_ups) {
    int64_t extent = std::ranges::find(index.view.axes, array_axis, &View::Axis::source)->count;
    if (graph.dtype(indices) == DType::kBool) {
      extent = graph.count(indices);
      BITLATHE_ASSIGN(indices, TruePositions(context, indices));
    } else {
      BITLATHE_ASSIGN(indices, CheckedIndices(context, indices, array_axis, extent));
    }
    if (positions) {
      BITLATHE_TRY(BroadcastShapes(graph.shape(*positions), graph.shape(indices)).status());
      const NodeId scaled = graph.ApplyLiteral(Op::kMul, graph.Convert(*positions, DType::kInt64), extent);
      indices = graph.Apply(Op::kAdd, {scaled, graph.Convert(indices, DType::kInt64)});
    }
    positions = indices;
  }
  return *positions;
}

StatusOr<NodeId> ApplyLookUps(Context& context, NodeId source, const ParsedIndex& index,
                              const Picked& picked) {
  Builder& graph = context.graph;
  BITLATHE_ASSIGN(const NodeId positions, MergedPositions(context, index));
  const NodeId merged =
      graph.Shaped(graph.Permute(source, picked.order), picked.ShapeWith({ElementCount(picked.extents)}));
  return TakeChecked(graph, merged, positions, picked.axis);
}

// NumPy fills a look-up's result one position after another, so their axes are outermost in memory.
AxisOrder LookUpOrder(const Array& view, const ParsedIndex& index, const Picked& picked,
                      const Array& result) {
  const AxisOrder others = Without(KeptOrder(view), picked.axes);
  if (!others) return std::nullopt;
  const int64_t first = picked.axis;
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

// `array[mask] = fill` is a select, since every place that the mask picks gets the same value.
NodeId Masked(Builder& graph, NodeId old, const Picked& picked, NodeId mask, NodeId fill) {
  Shape mask_shape = picked.extents;
  mask_shape.resize(graph.rank(old) - picked.axis, 1);
  const int axes_after = static_cast<int>(picked.others.size()) - picked.axis - 1;
  if (graph.rank(fill) > axes_after)
    fill =
        graph.Shaped(graph.Broadcast(fill, picked.others), picked.ShapeWith(Shape(picked.extents.size(), 1)));
  return graph.Apply(Op::kSelect, {graph.Shaped(mask, mask_shape), fill, old});
}

// `old` with `values` at constant positions along an axis. The last value for a position stays.
// Unlike a scatter, this fuses with its neighbours.
StatusOr<NodeId> WithValuesAt(Context& context, NodeId old, int axis, const Tensor& positions,
                              NodeId values) {
  constexpr int64_t kFewPositions = 16;
  constexpr int64_t kSparseSpacing = 1024;
  Builder& graph = context.graph;
  const Shape shape = graph.shape(old);
  const int64_t count = positions.type().element_count();
  if (count <= kFewPositions || count < shape[axis] / kSparseSpacing) {
    Array* result = NewArray(context, old);
    for (int64_t i = 0; i < count; ++i) {
      const auto position = static_cast<int64_t>(positions.At(i));
      BITLATHE_ASSIGN(Array * place, ViewOf(context, *result, View::Slice(shape, axis, position, 1)));
      BITLATHE_TRY(Write(context, *place, graph.Slice(values, axis, i, 1)));
    }
    return Read(context, *result);
  }

  // Turned round, it is a look-up: each place picks its value, or else its old element.
  context.Hold(shape[axis] * static_cast<int64_t>(sizeof(int64_t) + sizeof(bool)));
  BITLATHE_TRY(context.Spend());
  Shape mask_shape(shape.size() - axis, 1);
  mask_shape[0] = shape[axis];
  const Tensor is_set = Tensor::Allocate({DType::kBool, mask_shape});
  const Tensor sources = Tensor::Allocate({DType::kInt64, {shape[axis]}});
  for (int64_t place = 0; place < shape[axis]; ++place) {
    is_set.Set(place, 0);
    sources.Set(place, 0);
  }
  for (int64_t i = 0; i < count; ++i) {
    is_set.Set(static_cast<int64_t>(positions.At(i)), 1);
    sources.Set(static_cast<int64_t>(positions.At(i)), i);
  }
  BITLATHE_ASSIGN(const NodeId taken, TakeChecked(graph, values, graph.Constant(sources), axis));
  return graph.Apply(Op::kSelect, {graph.Constant(is_set), taken, old});
}

// `view` is the basic part of the index.
Status SetLookedUp(Context& context, Array& view, const ParsedIndex& index, const Value& value,
                   std::optional<Op> combine = std::nullopt) {
  Builder& graph = context.graph;
  BITLATHE_ASSIGN(const Picked picked, PickAxes(graph, index));
  BITLATHE_ASSIGN(Array * target, ViewOf(context, view, View::Permute(view.shape(), picked.order)));
  BITLATHE_ASSIGN(const NodeId given, ToNode(context, value, view.dtype()));
  const NodeId first = index.look_ups.front().indices;
  const bool is_lone_mask = index.look_ups.size() == 1 && graph.dtype(first) == DType::kBool;
  if (is_lone_mask && !combine && BroadcastsTo(graph.shape(given), picked.others))
    return Write(context, *target, Masked(graph, target->node, picked, first, given));

  BITLATHE_ASSIGN(const NodeId merged, MergedPositions(context, index));
  const TensorType selection{view.dtype(), picked.ShapeWith(graph.shape(merged))};
  BITLATHE_TRY(CheckShape(selection.shape));
  BITLATHE_ASSIGN(NodeId values, Assignable(context, NewArray(context, given), selection));
  values = graph.Shaped(values, picked.ShapeWith({graph.count(merged)}));
  NodeId updated = graph.Shaped(target->node, picked.ShapeWith({ElementCount(picked.extents)}));
  if (!combine && IsFixed(context, merged)) {
    BITLATHE_ASSIGN(const Tensor positions, context.Known(merged));
    BITLATHE_ASSIGN(updated, WithValuesAt(context, updated, picked.axis, positions, values));
  } else {
    Shape column(picked.others.size() - picked.axis, 1);
    column[0] = graph.count(merged);
    const NodeId indices = graph.Broadcast(graph.Shaped(merged, column), graph.shape(values));
    updated = Scattered(graph, updated, indices, values, {combine, picked.axis});
  }
  return Write(context, *target, graph.Shaped(updated, target->shape()));
}

StatusOr<ParsedIndex> ParseForWriting(Context& context, const Array& array, const Value& index) {
  if (array.is_scalar) return RefuseScalar();
  return IndexParser(context, true).Parse(array.shape(), index);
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

  BITLATHE_ASSIGN(const Picked picked, PickAxes(context.graph, parsed));
  BITLATHE_ASSIGN(const NodeId taken, ApplyLookUps(context, view->node, parsed, picked));
  Array* result = NewResult(context, taken, array.big_endian);
  const auto is_single = [&](const ParsedIndex::LookUp& look_up) {
    return context.graph.rank(look_up.indices) == 0;
  };
  if (result->is_scalar || !std::ranges::all_of(parsed.look_ups, is_single))
    return LaidOut(result, LookUpOrder(*view, parsed, picked, *result));
  // NumPy gives a view here, of a part that is not known until run time.
  MarkMayShare(array, *result);
  result->strides = view->strides;
  for (int64_t axis : picked.axes | std::views::reverse) {
    if (result->strides) result->strides->erase(result->strides->begin() + axis);
  }
  return result;
}

bool IsMask(const Value& index) { return index.array() != nullptr && index.array()->dtype() == DType::kBool; }

StatusOr<Array*> ViewToAssign(Context& context, Array& array, const Value& index) {
  BITLATHE_ASSIGN(const ParsedIndex parsed, ParseForWriting(context, array, index));
  if (!parsed.look_ups.empty()) return nullptr;
  return ViewOf(context, array, parsed.view);
}

Status SetItem(Context& context, Array& array, const Value& index, const Value& value) {
  if (array.is_scalar) return RefuseScalar();
  if (IsMask(index) && index.array()->rank() == 0) {
    BITLATHE_ASSIGN(const Value row, GetItem(context, array, None{}));
    BITLATHE_ASSIGN(const Value mask, GetItem(context, *index.array(), None{}));
    return SetItem(context, *row.array(), mask, value);
  }
  BITLATHE_ASSIGN(const ParsedIndex parsed, ParseForWriting(context, array, index));
  BITLATHE_ASSIGN(Array * target, ViewOf(context, array, parsed.view));
  if (!parsed.look_ups.empty()) return SetLookedUp(context, *target, parsed, value);
  BITLATHE_ASSIGN(const NodeId node, Assignable(context, value, target->type));
  return Write(context, *target, node);
}

Status CombineItem(Context& context, Array& array, const Value& index, const Value& value, Op combine) {
  Builder& graph = context.graph;
  BITLATHE_ASSIGN(const ParsedIndex parsed, ParseForWriting(context, array, index));
  BITLATHE_ASSIGN(Array * target, ViewOf(context, array, parsed.view));
  if (!parsed.look_ups.empty()) return SetLookedUp(context, *target, parsed, value, combine);
  BITLATHE_ASSIGN(const NodeId operand, Assignable(context, value, target->type));
  return Write(context, *target, graph.Apply(combine, {target->node, operand}));
}

}  // namespace bitlathe::frontend
