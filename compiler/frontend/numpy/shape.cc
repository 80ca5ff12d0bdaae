// Operations that rearrange one array's axes. Most give views.
#include <algorithm>

#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// Works out the extent that is -1, if there is one.
StatusOr<Shape> ResolveShape(const TensorType& from, const Shape& requested) {
  const auto refuse = [&](const std::string& cause) {
    return InvalidArgument("cannot reshape {} to {}: {}", ToString(from), ToString(requested), cause);
  };
  const auto is_open = [](int64_t extent) { return extent < 0; };
  Shape shape = requested;
  const auto open = std::ranges::find_if(shape, is_open);
  if (std::ranges::count_if(shape, is_open) > 1) return refuse("only one extent may be -1");
  if (open != shape.end()) *open = 1;
  BITLATHE_TRY(CheckShape(shape));
  int64_t have = from.element_count();
  int64_t want = ElementCount(shape);
  if (open == shape.end()) {
    if (have != want) return refuse(fmt::format("it has {} elements, not {}", have, want));
    return shape;
  }
  if (want == 0) return refuse("-1 is ambiguous beside an extent of 0");
  if (have % want != 0) {
    // Leading axes that stay as they are have no part in the mistake.
    for (int axis = 0; axis < from.rank() && axis < shape.size() && from.shape[axis] == requested[axis];
         ++axis) {
      have /= shape[axis];
      want /= shape[axis];
    }
    return refuse(fmt::format("{} is not a multiple of {}", have, want));
  }
  *open = have / want;
  return shape;
}

StatusOr<Array*> Permuted(Context& context, Array& array, const Dims& order) {
  return ViewOf(context, array, View::Permute(array.shape(), order));
}

StatusOr<Array*> Reversed(Context& context, Array& array) {
  Dims order = AllAxes(array.rank());
  std::ranges::reverse(order);
  return Permuted(context, array, order);
}

// The array whose row-major order is the call's `order`.
StatusOr<Array*> InOrder(Call& call, Array& array) {
  const std::string_view order = call.text("order");
  if (order == "F") return Reversed(call.context, array);
  if (order == "C") return &array;
  return InvalidArgument("order must be 'C' or 'F', not '{}', since values here have no memory layout",
                         order);
}

StatusOr<Value> Reshape(Call& call) {
  BITLATHE_ASSIGN(Shape shape, ResolveShape(call.array("a").type, call.integers("shape")));
  BITLATHE_ASSIGN(Array * array, InOrder(call, call.array("a")));
  if (call.text("order") == "F") std::ranges::reverse(shape);
  if (call.has("copy") && call.flag("copy")) array = NewArray(call.context, array->node, array->big_endian);
  BITLATHE_ASSIGN(array, Reshaped(call.context, *array, shape));
  return InOrder(call, *array);
}

StatusOr<Value> Ravel(Call& call) {
  BITLATHE_ASSIGN(Array * array, InOrder(call, call.array("a")));
  BITLATHE_ASSIGN(array, Contiguous(call.context, *array));
  return Reshaped(call.context, *array, {array->type.element_count()});
}

StatusOr<Value> Flatten(Call& call) {
  BITLATHE_ASSIGN(const Array* array, InOrder(call, call.array("a")));
  return NewArray(call.context, call.graph.Flat(array->node), array->big_endian);
}

StatusOr<Value> Transpose(Call& call) {
  Array& array = call.array("a");
  if (!call.has("axes")) return Reversed(call.context, array);
  if (call.integers("axes").size() != array.rank()) {
    return InvalidArgument("cannot transpose {} by {}: name each axis once", ToString(array.type),
                           ToString(call.integers("axes")));
  }
  return Permuted(call.context, array, call.integers("axes"));
}

StatusOr<Value> SwapAxes(Call& call) {
  Dims order = AllAxes(call.array("a").rank());
  std::swap(order[call.axis("axis1")], order[call.axis("axis2")]);
  return Permuted(call.context, call.array("a"), order);
}

StatusOr<Value> MoveAxis(Call& call) {
  const Dims& sources = call.integers("source");
  const Dims& destinations = call.integers("destination");
  if (sources.size() != destinations.size()) {
    return InvalidArgument("np.moveaxis got {} source axes and {} destinations", sources.size(),
                           destinations.size());
  }
  Dims order(call.array("a").rank());
  for (size_t i = 0; i < sources.size(); ++i) order[destinations[i]] = sources[i];
  for (int position = 0, next = 0; position < order.size(); ++position) {
    if (HasAxis(destinations, position)) continue;
    while (HasAxis(sources, next)) ++next;
    order[position] = next++;
  }
  return Permuted(call.context, call.array("a"), order);
}

StatusOr<Value> Squeeze(Call& call) {
  Array& array = call.array("a");
  View view{.starts = Dims(array.rank(), 0)};
  for (int axis = 0; axis < array.rank(); ++axis) {
    const int64_t extent = array.shape()[axis];
    const bool dropped = call.has("axis") ? HasAxis(call.integers("axis"), axis) : extent == 1;
    if (dropped && extent != 1) {
      return InvalidArgument("cannot squeeze axis {} of {}: its extent is not 1", axis, ToString(array.type));
    }
    if (!dropped) view.axes.push_back({axis, 1, extent});
  }
  return view.axes.size() == array.rank() ? &array : ViewOf(call.context, array, view);
}

StatusOr<Value> WithNewAxes(Context& context, Array& array, const Dims& positions) {
  if (array.rank() + positions.size() > kMaxRank) {
    return InvalidArgument("rank {} is past the limit of {}", array.rank() + positions.size(), kMaxRank);
  }
  BITLATHE_ASSIGN(Dims sorted, NormalizeAxes(positions, array.rank() + static_cast<int>(positions.size())));
  std::ranges::sort(sorted);
  View view = View::Identity(array.shape());
  for (int64_t position : sorted) view.axes.insert(view.axes.begin() + position, View::Axis{});
  return ViewOf(context, array, view);
}

StatusOr<Value> BroadcastTo(Call& call) {
  Array& array = call.array("array");
  const Shape& shape = call.integers("shape");
  BITLATHE_TRY(CheckShape(shape));
  if (!BroadcastsTo(array.shape(), shape)) {
    return InvalidArgument("cannot broadcast {} to {}: from the right, each extent must match or be 1",
                           ToString(array.type), ToString(shape));
  }
  BITLATHE_ASSIGN(Array * view, ViewOf(call.context, array, View::Broadcast(array.shape(), shape)));
  view->read_only = true;
  return view;
}

StatusOr<Value> Size(Call& call) {
  const TensorType& type = call.array("a").type;
  return call.has("axis") ? type.shape[call.axis()] : type.element_count();
}

}  // namespace

Family ShapeFamily() {
  constexpr std::string_view kFlat = "a: array, order: str = 'C'";
  // clang-format off
  return {"Shapes", {
    {"np.reshape", "a: array, shape: ints, order: str = 'C', copy: bool = None", Reshape, "One extent may be -1. The order is `'C'` or `'F'`."},
    {".reshape", "a: array, *shape: ints, order: str = 'C', copy: bool = None", Reshape, "The extents may be separate arguments."},
    {"np.ravel .ravel", kFlat, Ravel, "A view if the array is contiguous."},
    {".flatten", kFlat, Flatten, "Always a copy."},
    {"np.transpose np.permute_dims", "a: array, axes: axes = None", Transpose, "Without axes it reverses them, as `.T` does."},
    {".transpose", "a: array, *axes: axes = None", Transpose, "The axes may be separate arguments."},
    {"np.swapaxes .swapaxes", "a: array, axis1: axis, axis2: axis", SwapAxes, "A view."},
    {"np.moveaxis", "a: array, source: axes, destination: axes", MoveAxis, "A view."},
    {"np.squeeze .squeeze", "a: array, axis: axes = None", Squeeze, "A named axis must have extent 1."},
    {"np.expand_dims", "a: array, axis: ints", [](Call& c) { return WithNewAxes(c.context, c.array("a"), c.integers("axis")); },
     "The axes are positions in the result."},
    {"np.broadcast_to", "array: array, shape: ints, subok: bool = False", BroadcastTo, "A read-only view, which takes no memory."},
    {"np.shape", "a: array", [](Call& c) { return c.context.IntegerTuple(c.array("a").shape()); }, "The same as `a.shape`."},
    {"np.ndim", "a: array", [](Call& c) { return Value(c.array("a").rank()); }, "The same as `a.ndim`."},
    {"np.size", "a: array, axis: axis = None", Size, "`a.size`, or one extent."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
