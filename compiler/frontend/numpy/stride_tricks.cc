// Views in which elements overlap.
#include <algorithm>

#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/look_up.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// `x` with a new last axis that holds `width` neighbours along `axis`.
StatusOr<NodeId> Windows(Builder& graph, NodeId x, int axis, int64_t width) {
  constexpr int64_t kMostSlices = 32;  // Beyond these a look-up compiles sooner.
  const int last = graph.rank(x);
  const int64_t count = graph.shape(x)[axis] - width + 1;
  Shape shape = ReplaceAxis(graph.shape(x), axis, {count});
  shape.push_back(width);
  BITLATHE_TRY(CheckShape(shape));
  if (width == 0) return graph.Splat(graph.dtype(x), 0, shape);
  if (width > kMostSlices) {
    const NodeId starts = graph.InsertAxis(graph.Iota(DType::kInt64, count), 1, 1);
    const NodeId positions = graph.Apply(Op::kAdd, {starts, graph.Iota(DType::kInt64, width)});
    BITLATHE_ASSIGN(const NodeId taken, TakeChecked(graph, x, positions, axis));
    return graph.MoveAxis(taken, axis + 1, last);
  }
  NodeIds slices;
  for (int64_t start = 0; start < width; ++start)
    slices.push_back(graph.InsertAxis(graph.Slice(x, axis, start, count), last, 1));
  return graph.Join(slices, last);
}

// No view of the core reads an element twice, so this is a copy that acts as NumPy's read-only view does.
StatusOr<Value> SlidingWindowView(Call& call) {
  Array& source = call.array("x");
  const Dims& widths = call.integers("window_shape");
  const Dims axes = call.has("axis") ? call.integers("axis") : AllAxes(source.rank());
  if (call.flag("writeable")) return InvalidArgument("windows are read-only here: assign to slices");
  if (widths.size() != axes.size())
    return InvalidArgument("the window has {} extents, but slides along {} axes", widths.size(), axes.size());
  NodeId x = call.node("x");
  std::optional<Dims> strides = source.strides;
  for (size_t i = 0; i < axes.size(); ++i) {
    BITLATHE_ASSIGN(const int axis, NormalizeAxis(axes[i], source.rank()));
    const int64_t extent = call.graph.shape(x)[axis];
    if (widths[i] < 0 || widths[i] > extent)
      return InvalidArgument("a window of {} does not fit an axis of {}", widths[i], extent);
    BITLATHE_ASSIGN(x, Windows(call.graph, x, axis, widths[i]));
    if (strides) strides->push_back((*source.strides)[axis]);
  }
  Array* windows = NewArray(call.context, x, source.big_endian);
  windows->strides = strides;
  windows->offset = source.offset;
  windows->read_only = true;
  MarkMayShare(source, *windows);
  return windows;
}

// The array that owns the memory, as a vector in the order in which it lies there. Null if it has gaps.
StatusOr<Array*> OwnerInMemoryOrder(Context& context, Array& array) {
  Array* owner = &array;
  while (owner->parent != nullptr) owner = owner->parent;
  const AxisOrder order = KeptOrder(*owner);
  if (!order || owner->offset != 0) return nullptr;
  BITLATHE_ASSIGN(Array * sorted, ViewOf(context, *owner, View::Permute(owner->shape(), *order)));
  if (!sorted->IsContiguous()) return nullptr;
  return Reshaped(context, *sorted, {sorted->type.element_count()});
}

// The elements of a vector at `start` plus the sum of each index times its step.
StatusOr<NodeId> AtSteps(Builder& graph, NodeId vector, int64_t start, const Shape& shape,
                         const Dims& steps) {
  constexpr int64_t kMostSlices = 64;  // Beyond these a look-up compiles sooner.
  if (shape.empty()) return graph.Through(vector, {.starts = {start}});
  const auto longest = static_cast<int>(std::ranges::max_element(shape) - shape.begin());
  if (ElementCount(shape) / shape[longest] > kMostSlices) {
    NodeId positions = graph.Integer(DType::kInt64, start);
    for (int axis = 0; axis < shape.size(); ++axis) {
      const NodeId along = graph.ApplyLiteral(Op::kMul, graph.Iota(DType::kInt64, shape[axis]), steps[axis]);
      positions = graph.Apply(Op::kAdd, {graph.InsertAxis(positions, axis, 1), along});
    }
    return TakeChecked(graph, vector, positions, 0);
  }
  if (shape.size() == 1) {
    const View::Axis along =
        steps[0] == 0 ? View::Axis{View::kBroadcast, 0, shape[0]} : View::Axis{0, steps[0], shape[0]};
    return graph.Viewed(vector, {.starts = {start}, .axes = {along}});
  }
  const int axis = longest == 0 ? 1 : 0;
  NodeIds pieces;
  for (int64_t i = 0; i < shape[axis]; ++i) {
    BITLATHE_ASSIGN(const NodeId piece, AtSteps(graph, vector, start + i * steps[axis],
                                                ReplaceAxis(shape, axis, {}), ReplaceAxis(steps, axis, {})));
    pieces.push_back(graph.InsertAxis(piece, axis, 1));
  }
  return graph.Join(pieces, axis);
}

// Like the windows, a copy that acts as a read-only view.
StatusOr<Value> AsStrided(Call& call) {
  Context& context = call.context;
  Builder& graph = call.graph;
  Array& source = call.array("x");
  BITLATHE_ASSIGN(Array * owner, OwnerInMemoryOrder(context, source));
  if (owner == nullptr || !source.strides)
    return InvalidArgument("the memory round this array is not known: call .copy() on it first");
  const TensorType type{source.dtype(), call.has("shape") ? call.integers("shape") : source.shape()};
  BITLATHE_TRY(CheckShape(type.shape));
  const int size = ByteSize(type.dtype);
  Dims strides = source.IsContiguous() ? RowMajorStrides(type.shape, size) : *source.strides;
  if (call.has("strides")) strides = call.integers("strides");
  if (strides.size() != type.rank())
    return InvalidArgument("there are {} strides for {} axes", strides.size(), type.rank());
  if (type.element_count() == 0)
    return NewArray(context, graph.Splat(type.dtype, 0, type.shape), source.big_endian);

  Int first = source.offset;
  Int end = source.offset + size;
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (type.shape[axis] == 1) strides[axis] = 0;
    (strides[axis] < 0 ? first : end) += Int(strides[axis]) * (type.shape[axis] - 1);
  }
  const int64_t held = owner->type.byte_size();
  if (first < 0 || end > held) {
    return InvalidArgument("the view reaches from byte {} to byte {} of a buffer that has {}",
                           first.get_str(), end.get_str(), held);
  }

  // Elements that are not aligned are put together from their bytes.
  const bool is_aligned = source.offset % size == 0 && held % size == 0 &&
                          std::ranges::all_of(strides, [&](int64_t stride) { return stride % size == 0; });
  const DType unit = UnsignedOfSize(is_aligned ? size : 1);
  BITLATHE_ASSIGN(const Array* units, BytesOf(context, *owner, {unit}, {held / ByteSize(unit)}));
  Shape shape = type.shape;
  Dims steps = strides;
  for (int64_t& step : steps) step /= ByteSize(unit);
  if (!is_aligned) {
    shape.push_back(size);
    steps.push_back(1);
    BITLATHE_TRY(CheckShape(shape));
  }
  BITLATHE_ASSIGN(NodeId values, AtSteps(graph, units->node, source.offset / ByteSize(unit), shape, steps));
  values = graph.SameBytes(values, type);
  Array* view = NewArray(context, source.big_endian ? graph.SwapBytes(values) : values, source.big_endian);
  view->strides = strides;
  view->offset = source.offset;
  view->read_only = true;
  MarkMayShare(source, *view);
  return view;
}

}  // namespace

Family StrideTricksFamily() {
  // clang-format off
  return {"Overlapping views", {
    {"np.lib.stride_tricks.sliding_window_view", "x: array, window_shape: ints, axis: ints = None, subok: bool = False, writeable: bool = False",
     SlidingWindowView, "Read-only. After an assignment to `x`, reading the windows is refused."},
    {"np.lib.stride_tricks.as_strided", "x: array, shape: ints = None, strides: ints = None, subok: bool = False, writeable: bool = True",
     AsStrided, "Likewise. A view that reaches outside the input or the new array that `x` is part of is refused."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
