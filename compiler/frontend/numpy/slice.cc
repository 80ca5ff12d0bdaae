// Flips, splits, and the slice dialects of other frameworks.
#include <algorithm>
#include <functional>

#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/numpy/slice_rules.h"

namespace bitlathe::frontend {
namespace {

StatusOr<Value> Flip(Call& call) {
  Array& array = call.array("m");
  View view = View::Identity(array.shape());
  for (int64_t axis : call.has("axis") ? call.integers("axis") : AllAxes(array.rank())) {
    view.starts[axis] = array.shape()[axis] - 1;
    view.axes[axis].step = -1;
  }
  return ViewOf(call.context, array, view);
}

// The pieces between successive cuts, by Python's rules for slices.
StatusOr<Value> CutAt(Context& context, Array& array, int axis, const Dims& cuts) {
  std::vector<Subscript> subscripts(axis + 1);
  Values pieces;
  for (size_t i = 0; i <= cuts.size(); ++i) {
    subscripts.back().start = i > 0 ? cuts[i - 1] : 0;
    subscripts.back().stop = i < cuts.size() ? cuts[i] : array.shape()[axis];
    BITLATHE_ASSIGN(const View view, BasicIndexView(array.shape(), subscripts));
    BITLATHE_ASSIGN(pieces.emplace_back(), ViewOf(context, array, view));
  }
  return context.List(std::move(pieces));
}

StatusOr<Value> Split(Call& call, bool may_be_uneven) {
  Array& array = call.array("ary");
  BITLATHE_ASSIGN(const int axis, NormalizeAxis(call.integer("axis"), array.rank()));
  const Value& how = call.value("indices_or_sections");
  const Dims& numbers = call.integers("indices_or_sections");
  if (how.sequence() != nullptr || (how.array() != nullptr && how.array()->rank() > 0)) {
    return CutAt(call.context, array, axis, numbers);
  }
  const int64_t sections = numbers.front();
  const int64_t extent = array.shape()[axis];
  if (sections <= 0) return InvalidArgument("the number of sections must be positive, not {}", sections);
  if (!may_be_uneven && extent % sections != 0) {
    return InvalidArgument(
        "cannot split {} elements into {} equal sections: np.array_split allows uneven ones", extent,
        sections);
  }
  BITLATHE_TRY(call.context.Spend(sections));
  Dims cuts;
  for (int64_t i = 1; i < sections; ++i)
    cuts.push_back(i * (extent / sections) + std::min(i, extent % sections));
  return CutAt(call.context, array, axis, cuts);
}

StatusOr<Value> SplitSizes(Call& call) {
  Array& array = call.array("x");
  BITLATHE_ASSIGN(const int axis, NormalizeAxis(call.integer("axis"), array.rank()));
  const int64_t extent = array.shape()[axis];
  const Dims& sizes = call.integers("sizes");
  Dims cuts;
  int64_t total = 0;
  for (int64_t size : sizes) {
    if (size < 0) return InvalidArgument("the sizes of a split must not be negative: {}", ToString(sizes));
    total = size > extent - total ? extent + 1 : total + size;
    cuts.push_back(total);
  }
  if (total != extent)
    return InvalidArgument("the sizes {} must add up to the axis's {}", ToString(sizes), extent);
  if (cuts.empty()) return call.context.List({});
  cuts.pop_back();
  return CutAt(call.context, array, axis, cuts);
}

Dims ListOr(const Call& call, std::string_view name, const Dims& if_none) {
  return call.has(name) ? call.integers(name) : if_none;
}

// The `bl` operations give new arrays, so that assignment never reaches through them.
StatusOr<Value> Sliced(Call& call, const StatusOr<View>& view) {
  BITLATHE_TRY(view.status());
  return NewArray(call.context, call.graph.Through(call.node("x"), *view));
}

StatusOr<Value> OnnxSlice(Call& call) {
  const Dims& starts = call.integers("starts");
  return Sliced(call, OnnxSliceView(call.array("x").shape(), starts, call.integers("ends"),
                                    ListOr(call, "axes", AllAxes(static_cast<int>(starts.size()))),
                                    ListOr(call, "steps", Dims(starts.size(), 1))));
}

StatusOr<Value> StridedSlice(Call& call) {
  const auto mask = [&](std::string_view name) { return static_cast<uint64_t>(call.integer(name)); };
  const Dims& begin = call.integers("begin");
  return Sliced(call, StridedSliceView(call.array("x").shape(), begin, call.integers("end"),
                                       ListOr(call, "strides", Dims(begin.size(), 1)),
                                       {mask("begin_mask"), mask("end_mask"), mask("ellipsis_mask"),
                                        mask("new_axis_mask"), mask("shrink_axis_mask")}));
}

StatusOr<Value> BeginSizeSlice(Call& call) {
  return Sliced(call, BeginSizeView(call.array("x").shape(), call.integers("begin"), call.integers("size")));
}

// One start as an int64 node, which the core operation clamps. Its value is never read here.
StatusOr<NodeId> WindowStart(Context& context, const Value& start) {
  Builder& graph = context.graph;
  if (start.is<Int>()) {
    BITLATHE_ASSIGN(const int64_t literal, ToInt64(context, start, Overflow::kSaturate));
    return graph.Integer(DType::kInt64, literal);
  }
  if (start.array() == nullptr || start.array()->rank() > 0 || !IsInteger(start.array()->dtype())) {
    return InvalidArgument("a window's start must be an integer or an integer tensor of rank 0, not {}",
                           Describe(start));
  }
  BITLATHE_ASSIGN(NodeId node, ToNode(context, start));
  if (graph.dtype(node) == DType::kUint64)
    node = graph.ApplyLiteral(Op::kMin, node, MaxOf(DType::kInt64).get_si());
  return graph.Convert(node, DType::kInt64);
}

StatusOr<NodeIds> WindowStarts(Call& call) {
  const Value& given = call.value("starts");
  const bool is_one = given.IsNumber() || (given.array() != nullptr && given.array()->rank() == 0);
  BITLATHE_ASSIGN(const Values items, is_one ? Values{given} : ToItems(call.context, given));
  if (items.size() != call.array("x").rank()) {
    return InvalidArgument("a window on {} needs one start for each axis, not {}",
                           ToString(call.array("x").type), items.size());
  }
  NodeIds starts;
  for (const Value& item : items) {
    BITLATHE_ASSIGN(starts.emplace_back(), WindowStart(call.context, item));
  }
  return starts;
}

StatusOr<Value> DynamicSlice(Call& call) {
  const TensorType& type = call.array("x").type;
  const Dims& lengths = call.integers("lengths");
  const Dims strides = ListOr(call, "strides", Dims(type.rank(), 1));
  BITLATHE_ASSIGN(const NodeIds starts, WindowStarts(call));
  if (lengths.size() != type.rank() || strides.size() != type.rank()) {
    return InvalidArgument("a window on {} needs one length and one stride for each axis, not {} and {}",
                           ToString(type), lengths.size(), strides.size());
  }
  View strided = View::Identity(lengths);
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (lengths[axis] < 1 || lengths[axis] > type.shape[axis]) {
      return InvalidArgument("the length on axis {} must be from 1 to {}, not {}", axis, type.shape[axis],
                             lengths[axis]);
    }
    if (strides[axis] < 1)
      return InvalidArgument("the stride on axis {} must be at least 1, not {}", axis, strides[axis]);
    strided.axes[axis] = {axis, strides[axis], (lengths[axis] - 1) / strides[axis] + 1};
  }
  const NodeId x = call.node("x");
  const NodeId window = lengths == type.shape ? x : call.graph.DynamicSlice(x, starts, lengths);
  return NewArray(call.context, call.graph.Through(window, strided));
}

StatusOr<Value> DynamicUpdateSlice(Call& call) {
  const TensorType& type = call.array("x").type;
  BITLATHE_ASSIGN(const NodeIds starts, WindowStarts(call));
  BITLATHE_ASSIGN(const NodeId update, ToNode(call.context, call.value("update"), type.dtype));
  const Shape& lengths = call.graph.shape(update);
  if (!std::ranges::equal(lengths, type.shape, std::less_equal())) {
    return InvalidArgument(
        "an update of shape {} does not fit in {}: it needs the same rank and no larger extents",
        ToString(lengths), ToString(type));
  }
  if (lengths == type.shape) return NewArray(call.context, update);
  const NodeId x = call.node("x");
  return NewArray(call.context, ElementCount(lengths) == 0 ? x : call.graph.DynamicUpdate(x, update, starts));
}

}  // namespace

Family SliceFamily() {
  constexpr std::string_view kAlongAxis = "ary: array, indices_or_sections: bounds, axis: int = 0";
  // clang-format off
  return {"Slices", {
    {"np.flip", "m: array, axis: axes = None", Flip, "Without axes it flips all."},
    {"np.split", kAlongAxis, [](Call& c) { return Split(c, false); }, "Equal sections, or cuts before the given positions."},
    {"np.array_split", kAlongAxis, [](Call& c) { return Split(c, true); }, "The first sections may be one longer than the rest."},
    {"bl.split", "x: array, sizes: bounds, axis: int = 0", SplitSizes, "One piece for each size. Sizes may be 0 and must add up to the extent."},
    {"bl.dynamic_slice", "x: array, starts: any, lengths: bounds, strides: bounds = None", DynamicSlice,
     "The window of Nx and XLA. Each start, which may come from bulk data, is clamped to `[0, extent - length]` in its own "
     "signedness. The result has `ceil(length / stride)` elements. Refused: a float start, a length outside `1..extent`, a stride below 1."},
    {"bl.dynamic_update_slice", "x: array, update: any, starts: any", DynamicUpdateSlice,
     "`x` with `update`, cast to its type, written at starts clamped the same way."},
    {"bl.onnx_slice", "x: array, starts: bounds, ends: bounds, axes: ints = None, steps: bounds = None", OnnxSlice,
     "ONNX's Slice. The extent is added once to a negative bound. Going backwards the start is clamped to `[0, extent - 1]`, "
     "so one before the front yields element 0 where Python yields nothing. Refused: step 0, a repeated axis."},
    {"bl.strided_slice", "x: array, begin: bounds, end: bounds, strides: bounds = None, begin_mask: int = 0, end_mask: int = 0, "
     "ellipsis_mask: int = 0, new_axis_mask: int = 0, shrink_axis_mask: int = 0", StridedSlice,
     "TensorFlow's StridedSlice. Bit `i` of a mask belongs to entry `i`, which is, in this order, an ellipsis, a new axis, the index "
     "`begin`, or a Python slice without its masked bounds. Refused: stride 0 in a slice, a shrink out of range or with a stride "
     "below 1, two ellipses, too many entries."},
    {"bl.slice", "x: array, begin: bounds, size: bounds", BeginSizeSlice,
     "TensorFlow's Slice. Size -1 means to the end. Nothing wraps or clamps: what does not fit is refused."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
