#include "compiler/frontend/numpy/array.h"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {
namespace {

// The value of `to`, given that of `from`, when the two cover the same bytes.
NodeId TranslateBytes(Builder& graph, NodeId value, const Array& from, const Array& to) {
  if (from.element_type() == to.element_type()) return graph.Shaped(value, to.shape());
  value = graph.SameBytes(from.big_endian ? graph.SwapBytes(value) : value, to.type);
  return to.big_endian ? graph.SwapBytes(value) : value;
}

// `base` with `value` in the part that `view` reads.
NodeId WriteThrough(Builder& graph, NodeId base, const View& view, NodeId value) {
  // An update's window keeps the base's axes in their places, so the value is rearranged to match.
  View window{.starts = view.starts};
  View aligned{.starts = Dims(view.axes.size(), 0)};
  for (int axis = 0; axis < view.starts.size(); ++axis) {
    window.axes.push_back({axis, 1, 1});
    aligned.axes.emplace_back();
  }
  for (int axis = 0; axis < view.axes.size(); ++axis) {
    const View::Axis& along = view.axes[axis];
    if (along.source == View::kBroadcast) continue;
    window.axes[along.source] = along;
    aligned.axes[along.source] = {axis, 1, along.count};
  }
  value = graph.Through(value, aligned);
  return window == View::Identity(graph.shape(base)) ? value : graph.Update(base, value, window);
}

// The strides under which `shape` reads the array's elements in order, if there are any.
std::optional<Dims> StridesAfterReshape(const Array& array, const Dims& strides, const Shape& shape) {
  if (array.type.element_count() == 0) return RowMajorStrides(shape, ByteSize(array.dtype()));
  // From the last axis on, each new axis must divide a run of evenly spaced elements.
  Dims result(shape.size(), 0);
  int next = array.rank() - 1;
  int64_t run = 1;
  int64_t stride = 0;
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    for (; run % shape[axis] != 0; --next) {
      if (run == 1) stride = strides[next];
      if (array.shape()[next] > 1 && strides[next] != stride * run) return std::nullopt;
      run *= array.shape()[next];
    }
    result[axis] = stride;
    stride *= shape[axis];
    run /= shape[axis];
  }
  return result;
}

Array* Keep(Context& context, Array array) {
  // Beyond a few axes, the shape, the strides and the view are allocated apart.
  context.Hold(array.rank() * int64_t{3 * sizeof(int64_t) + sizeof(View::Axis)});
  return context.Own(std::move(array));
}

// Completes `child` as a view of `parent`.
StatusOr<Array*> Derive(Context& context, Array& parent, Array child) {
  // A scalar is immutable, so NumPy makes its views from a copy.
  child.parent = parent.is_scalar ? NewArray(context, parent.node, parent.big_endian) : &parent;
  child.memory = child.parent->memory;
  child.read_only = parent.read_only;
  child.version = -1;
  Array* owned = Keep(context, std::move(child));
  BITLATHE_TRY(Read(context, *owned).status());
  return owned;
}

// Stands in for an operation that copies or not according to the strides.
StatusOr<Array*> CopyOf(Context& context, Array& array, const Shape& shape) {
  BITLATHE_ASSIGN(const NodeId value, Read(context, array));
  Array* copy = NewArray(context, context.graph.Shaped(value, shape), array.big_endian);
  if (!array.strides) MarkMayShare(array, *copy);
  return copy;
}

void CastDoubtOnSharers(Memory& written) {
  std::vector<Memory*> pending = std::exchange(written.may_share, {});
  while (!pending.empty()) {
    Memory* memory = pending.back();
    pending.pop_back();
    if (memory == &written) continue;
    memory->in_doubt = true;
    for (Memory* sharer : std::exchange(memory->may_share, {})) pending.push_back(sharer);
  }
}

}  // namespace

bool Array::HasRowMajorOrder() const {
  if (!strides) return false;
  int64_t previous = std::numeric_limits<int64_t>::max();
  for (int axis = 0; axis < rank(); ++axis) {
    if (shape()[axis] <= 1) continue;
    const int64_t stride = std::abs((*strides)[axis]);
    if (stride > previous) return false;
    previous = stride;
  }
  return true;
}

bool Array::IsContiguous() const { return strides && Tensor(type, *strides, nullptr, nullptr).IsRowMajor(); }

bool Array::IsAligned() const {
  const int size = ByteSize(dtype());
  for (int axis = 0; strides && axis < rank(); ++axis) {
    if (shape()[axis] > 1 && (*strides)[axis] % size != 0) return false;
  }
  return offset % size == 0;
}

Array* NewArray(Context& context, NodeId node, bool big_endian) {
  const TensorType& type = context.graph.type(node);
  return Keep(context, Array{.type = type,
                             .big_endian = big_endian,
                             .strides = RowMajorStrides(type.shape, ByteSize(type.dtype)),
                             .memory = context.Own(Memory{}),
                             .node = node});
}

Array* NewResult(Context& context, NodeId node, bool big_endian) {
  Array* array = NewArray(context, node, big_endian);
  array->is_scalar = array->rank() == 0;
  if (array->is_scalar) array->big_endian = false;
  return array;
}

void ForgetLayout(Array& array) {
  const auto long_axes = std::ranges::count_if(array.shape(), [](int64_t extent) { return extent > 1; });
  if (long_axes > 1) array.strides.reset();
}

void MarkMayShare(Array& a, Array& b) {
  a.memory->may_share.push_back(b.memory);
  b.memory->may_share.push_back(a.memory);
}

StatusOr<NodeId> Read(Context& context, Array& array) {
  if (array.memory->in_doubt) {
    return InvalidArgument(
        "this {} may be a view of an array that has since been assigned to, and whether NumPy would show the "
        "change depends on its memory layout: call .copy() on one of them before the assignment",
        ToString(array.type));
  }
  std::vector<Array*> outdated;
  for (Array* next = &array; next->version != array.memory->version; next = next->parent)
    outdated.push_back(next);
  BITLATHE_TRY(context.Spend(std::ssize(outdated)));
  for (; !outdated.empty(); outdated.pop_back()) {
    Array& child = *outdated.back();
    const Array& parent = *child.parent;
    child.node = child.view ? context.graph.Through(parent.node, *child.view)
                            : TranslateBytes(context.graph, parent.node, parent, child);
    child.version = parent.version;
  }
  return array.node;
}

Status Write(Context& context, Array& array, NodeId value) {
  BITLATHE_CHECK(context.graph.type(value) == array.type && !array.is_scalar);
  if (array.read_only)
    return InvalidArgument(
        "a broadcast, a sliding window or a view from as_strided is read-only: assign to a .copy() of it");
  BITLATHE_ASSIGN(const NodeId old_value, Read(context, array));
  if (value == old_value || array.type.element_count() == 0) return OkStatus();
  CastDoubtOnSharers(*array.memory);
  const int version = ++array.memory->version;
  Array* target = &array;
  for (; target->parent != nullptr; target = target->parent) {
    BITLATHE_TRY(context.Spend());
    value = target->view ? WriteThrough(context.graph, target->parent->node, *target->view, value)
                         : TranslateBytes(context.graph, value, *target, *target->parent);
  }
  target->node = value;
  target->version = version;
  return OkStatus();
}

StatusOr<Array*> ViewOf(Context& context, Array& array, const View& view) {
  Array child{
      .type = {array.dtype(), view.shape()}, .big_endian = array.big_endian, .view = view.Normalized()};
  if (array.strides) {
    Layout layout = Layout{array.shape(), *array.strides, array.offset}.Viewed(*child.view);
    child.strides = std::move(layout.strides);
    child.offset = layout.offset;
  }
  if (!array.view || array.read_only) return Derive(context, array, std::move(child));
  // One step from the grandparent makes `out[i][j] = v` one update.
  child.view = array.view->Then(*child.view);
  return Derive(context, *array.parent, std::move(child));
}

StatusOr<Array*> BytesOf(Context& context, Array& array, ElementType type, const Shape& shape) {
  Array child{.type = {type.dtype, shape},
              .big_endian = type.big_endian,
              .strides = array.strides,
              .offset = array.offset};
  if (child.strides && ByteSize(type.dtype) != ByteSize(array.dtype())) {
    const bool dense = array.shape().back() <= 1 || child.strides->back() == ByteSize(array.dtype());
    child.strides->back() = ByteSize(type.dtype);
    if (!dense) child.strides = RowMajorStrides(shape, ByteSize(type.dtype));  // NumPy refuses this.
  }
  return Derive(context, array, std::move(child));
}

StatusOr<Array*> Reshaped(Context& context, Array& array, const Shape& shape) {
  Array child{.type = {array.dtype(), shape}, .big_endian = array.big_endian, .offset = array.offset};
  if (array.strides) child.strides = StridesAfterReshape(array, *array.strides, shape);
  if (child.strides || shape == array.shape()) return Derive(context, array, std::move(child));
  BITLATHE_ASSIGN(Array * copy, CopyOf(context, array, shape));
  if (!array.strides) copy->strides.reset();
  return copy;
}

StatusOr<Array*> Contiguous(Context& context, Array& array) {
  return array.IsContiguous() ? &array : CopyOf(context, array, array.shape());
}

}  // namespace bitlathe::frontend
