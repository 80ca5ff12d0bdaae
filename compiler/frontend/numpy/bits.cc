// Operations on the bits and bytes of elements.
#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

StatusOr<Value> ViewAs(Context& context, Array& array, ElementType type) {
  Shape shape = array.shape();
  const int from = ByteSize(array.dtype());
  const int to = ByteSize(type.dtype);
  if (from != to) {
    if (shape.empty()) {
      return InvalidArgument(
          "cannot view {} as {}: a change of width needs an axis, so reshape it to [1] first",
          ToString(array.type), DTypeName(type.dtype));
    }
    if (shape.back() * from % to != 0) {
      return InvalidArgument(
          "cannot view {} as {}: the last axis has {} bytes, which is not a multiple of {}",
          ToString(array.type), DTypeName(type.dtype), shape.back() * from, to);
    }
    shape.back() = shape.back() * from / to;
    BITLATHE_TRY(CheckShape(shape));
  }
  BITLATHE_ASSIGN(Array * view, BytesOf(context, array, type, shape));
  return array.is_scalar ? NewResult(context, view->node) : view;
}

StatusOr<Value> ViewMethod(Call& call) {
  return ViewAs(call.context, call.array("a"), call.element_type("dtype", call.array("a").element_type()));
}

StatusOr<Value> FromBuffer(Call& call) {
  Context& context = call.context;
  const ElementType type = call.element_type("dtype");
  BITLATHE_ASSIGN(Array * flat,
                  Reshaped(context, call.array("buffer"), {call.array("buffer").type.element_count()}));
  const int64_t size = flat->type.byte_size();
  const int64_t offset = call.integer("offset");
  const int width = ByteSize(type.dtype);
  if (offset < 0 || offset > size)
    return InvalidArgument("offset {} is outside the buffer of {} bytes", offset, size);
  int64_t count = call.integer("count");
  if (count > (size - offset) / width) {
    return InvalidArgument("the buffer has {} bytes from offset {}, too few for {} elements of {}",
                           size - offset, offset, count, DTypeName(type.dtype));
  }
  if (count < 0 && (size - offset) % width != 0) {
    return InvalidArgument("the buffer has {} bytes from offset {}, which is not a multiple of {}",
                           size - offset, offset, width);
  }
  if (count < 0) count = (size - offset) / width;
  if (count * width == size) return ViewAs(context, *flat, type);
  BITLATHE_ASSIGN(const Value bytes, ViewAs(context, *flat, {DType::kUint8}));
  BITLATHE_ASSIGN(Array * part,
                  ViewOf(context, *bytes.array(), View::Slice({size}, 0, offset, count * width)));
  return ViewAs(context, *part, type);
}

StatusOr<Value> ToBytes(Call& call) {
  Array* copy = NewArray(call.context, call.graph.Flat(call.node("a")), call.array("a").big_endian);
  return ViewAs(call.context, *copy, {DType::kUint8});
}

StatusOr<Value> ByteSwap(Call& call) {
  Array& array = call.array("a");
  const NodeId swapped = call.graph.SwapBytes(call.node("a"));
  if (!call.flag("inplace")) return LaidOut(call.Result(swapped, array.big_endian), AnyOrder(array));
  if (array.is_scalar) return InvalidArgument("cannot byteswap a scalar in place");
  BITLATHE_TRY(Write(call.context, array, swapped));
  return &array;
}

// As in NumPy, np.unpackbits reads only the first letter.
StatusOr<bool> IsBigBitOrder(const Call& call, bool by_initial = false) {
  const std::string_view order = call.text("bitorder");
  if (order.starts_with(by_initial ? "b" : "big")) return true;
  if (order.starts_with(by_initial ? "l" : "little")) return false;
  return InvalidArgument("bitorder must be 'big' or 'little', not '{}'", order);
}

// `x` cut, or padded with zeros, to `extent` along an axis.
StatusOr<NodeId> Resized(Builder& graph, NodeId x, int axis, int64_t extent) {
  const Shape& shape = graph.shape(x);
  if (extent <= shape[axis]) return graph.Slice(x, axis, 0, extent);
  BITLATHE_TRY(CheckShape(ReplaceAxis(shape, axis, {extent})));
  return graph.Join({x, graph.Splat(graph.dtype(x), 0, ReplaceAxis(shape, axis, {extent - shape[axis]}))},
                    axis);
}

StatusOr<Value> PackBits(Call& call) {
  Builder& graph = call.graph;
  auto [x, axis] = call.AlongAxis("a");
  if (IsFloat(graph.dtype(x)))
    return InvalidArgument("np.packbits needs integers or bools, not {}", DTypeName(graph.dtype(x)));
  BITLATHE_ASSIGN(const bool big, IsBigBitOrder(call));
  const int64_t bytes = (graph.shape(x)[axis] + 7) / 8;
  const Shape result = ReplaceAxis(graph.shape(x), axis, {bytes});
  BITLATHE_ASSIGN(x, Resized(graph, graph.Truth(x), axis, 8 * bytes));
  x = graph.WithRoomForAxis(x, axis);
  const NodeId groups = graph.Shaped(x, ReplaceAxis(graph.shape(x), axis, {bytes, 8}));
  const NodeId packed = graph.PackBits(graph.MoveAxis(groups, axis + 1, graph.rank(groups) - 1));
  const NodeId ordered = graph.Shaped(big ? graph.Apply(Op::kReverseBits, {packed}) : packed, result);
  return LaidOut(call.Result(ordered), AnyOrder(call.array("a")));
}

StatusOr<Value> UnpackBits(Call& call) {
  Builder& graph = call.graph;
  const auto [source, axis] = call.AlongAxis("a");
  if (graph.dtype(source) != DType::kUint8) {
    return InvalidArgument("np.unpackbits needs uint8, not {}: use .view(np.uint8)",
                           DTypeName(graph.dtype(source)));
  }
  BITLATHE_ASSIGN(const bool big, IsBigBitOrder(call, true));
  const int64_t all_bits = 8 * graph.shape(source)[axis];
  const Shape result = ReplaceAxis(graph.shape(source), axis, {all_bits});
  BITLATHE_TRY(CheckShape(result));
  int64_t count = call.has("count") ? call.integer("count") : all_bits;
  if (count < -all_bits)
    return InvalidArgument("count {} drops more than the {} bits there are", count, all_bits);
  if (count < 0) count += all_bits;

  int byte_axis = axis;
  NodeId bytes = graph.WithRoomForAxis(source, byte_axis);
  bytes = graph.InsertAxis(bytes, byte_axis + 1, 8);
  Shape mask_shape(graph.rank(bytes) - byte_axis - 1, 1);
  mask_shape[0] = 8;
  const Tensor masks = Tensor::Allocate({DType::kUint8, mask_shape});
  for (int i = 0; i < 8; ++i) masks.Set(i, big ? 0x80 >> i : 1 << i);
  const NodeId bits = graph.ApplyLiteral(Op::kNe, graph.Apply(Op::kAnd, {bytes, graph.Constant(masks)}), 0);
  BITLATHE_ASSIGN(const NodeId kept,
                  Resized(graph, graph.Shaped(graph.Convert(bits, DType::kUint8), result), axis, count));
  return LaidOut(call.Result(kept), AnyOrder(call.array("a")));
}

StatusOr<NodeId> OnRawBits(Call& call, Op op) {
  const DType dtype = call.array("x").dtype();
  if (!IsInteger(dtype)) {
    return InvalidArgument("this bit operation needs integers, not {}: use .view for the raw bits",
                           DTypeName(dtype));
  }
  return call.graph.Apply(op, {call.node("x")});
}

StatusOr<Value> CountBits(Call& call, Op op) {
  BITLATHE_ASSIGN(const NodeId count, OnRawBits(call, op));
  return call.Result(call.graph.Convert(count, DType::kUint32));
}

StatusOr<Value> FindFirstSet(Call& call) {
  Builder& graph = call.graph;
  BITLATHE_ASSIGN(const NodeId zeros, OnRawBits(call, Op::kTrailingZeros));
  const NodeId position =
      graph.Apply(Op::kSelect, {graph.Truth(call.node("x")), graph.ApplyLiteral(Op::kAdd, zeros, 1),
                                graph.Integer(graph.dtype(zeros), 0)});
  return call.Result(graph.Convert(position, DType::kUint32));
}

StatusOr<Value> ReverseBits(Call& call) {
  BITLATHE_ASSIGN(const NodeId reversed, OnRawBits(call, Op::kReverseBits));
  return call.Result(reversed);
}

}  // namespace

Family BitsFamily() {
  // clang-format off
  return {"Bits and bytes", {
    {".view", "a: array, dtype: dtype = None", ViewMethod,
     "The row-major bytes in another type or byte order. A change of width rescales the last axis, contiguous or not."},
    {"np.frombuffer", "buffer: array, dtype: dtype = None, count: int = -1, offset: int = 0", FromBuffer,
     "The row-major bytes of any array, as a vector."},
    {".tobytes", "a: array", ToBytes, "The row-major bytes as a `uint8` vector, for `np.frombuffer`."},
    {".byteswap", "a: array, inplace: bool = False", ByteSwap, "Any type."},
    {"np.packbits", "a: array, axis: axis = None, bitorder: str = 'big'", PackBits,
     "Integers and bools; nonzero is 1. The last byte is padded with zeros."},
    {"np.unpackbits", "a: array, axis: axis = None, count: int = None, bitorder: str = 'big'", UnpackBits,
     "`uint8` only. A count past the end pads with zeros; a negative one drops bits."},
    {"bl.count_ones", "x: array", [](Call& c) { return CountBits(c, Op::kPopcount); },
     "Integers, on the raw bits at their own width; gives `uint32`."},
    {"bl.leading_zeros", "x: array", [](Call& c) { return CountBits(c, Op::kLeadingZeros); }, "Likewise. 0 gives the width."},
    {"bl.trailing_zeros", "x: array", [](Call& c) { return CountBits(c, Op::kTrailingZeros); }, "Likewise. 0 gives the width."},
    {"bl.find_first_set", "x: array", FindFirstSet, "Likewise. 0 gives 0, and anything else its trailing zeros plus 1."},
    {"bl.reverse_bits", "x: array", ReverseBits, "Integers; keeps the type."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
