#include "compiler/frontend/numpy/builder.h"

#include <bit>
#include <utility>

#include "compiler/eval/evaluate.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {

NodeId Builder::Integer(DType dtype, int64_t value) {
  const auto bits = static_cast<Bits>(value);
  return Splat(dtype, Evaluate(Op::kCast, dtype, DType::kInt64, {&bits, 1}));
}

NodeId Builder::Real(DType dtype, double value) {
  const auto bits = std::bit_cast<Bits>(value);
  return Splat(dtype, Evaluate(Op::kCast, dtype, DType::kFloat64, {&bits, 1}));
}

NodeId Builder::Apply(Op op, NodeIds operands) {
  Shape common;
  for (NodeId operand : operands) {
    StatusOr<Shape> wider = BroadcastShapes(common, shape(operand));
    BITLATHE_CHECK(wider.ok());
    common = *std::move(wider);
  }
  for (NodeId& operand : operands) operand = Broadcast(operand, common);
  return Elementwise(op, std::move(operands));
}

NodeId Builder::ApplyLiteral(Op op, NodeId x, int64_t literal) {
  return Apply(op, {x, Integer(dtype(x), literal)});
}

NodeId Builder::Convert(NodeId x, DType to) { return dtype(x) == to ? x : Cast(x, to); }

NodeId Builder::IsNan(NodeId x) {
  return IsFloat(dtype(x)) ? Elementwise(Op::kNe, {x, x}) : Splat(DType::kBool, 0, shape(x));
}

NodeId Builder::SwapBytes(NodeId x) {
  if (ByteSize(dtype(x)) == 1) return x;
  const DType integer = IsFloat(dtype(x)) ? UnsignedOfSize(ByteSize(dtype(x))) : dtype(x);
  return SameBits(Elementwise(Op::kByteSwap, {SameBits(x, integer)}), dtype(x));
}

NodeId Builder::SameBytes(NodeId x, const TensorType& to) {
  if (dtype(x) == to.dtype) return Shaped(x, to.shape);
  if (to.dtype == DType::kBool) return Truth(SameBytes(x, {DType::kUint8, to.shape}));
  if (dtype(x) == DType::kBool) return SameBytes(Cast(x, DType::kUint8), to);
  if (ByteSize(dtype(x)) == ByteSize(to.dtype)) return Shaped(Bitcast(x, to.dtype), to.shape);
  return Reinterpret(x, to);
}

NodeId Builder::Through(NodeId x, const View& view) {
  return view.Normalized() == View::Identity(shape(x)) ? x : Viewed(x, view);
}

NodeId Builder::Broadcast(NodeId x, const Shape& to) {
  return shape(x) == to ? x : Viewed(x, View::Broadcast(shape(x), to));
}

NodeId Builder::Slice(NodeId x, int axis, int64_t start, int64_t count, int64_t step) {
  return Through(x, View::Slice(shape(x), axis, start, count, step));
}

NodeId Builder::Permute(NodeId x, const Dims& order) { return Through(x, View::Permute(shape(x), order)); }

NodeId Builder::MoveAxis(NodeId x, int from, int to) {
  Dims order = ReplaceAxis(AllAxes(rank(x)), from, {});
  order.insert(order.begin() + to, from);
  return Permute(x, order);
}

NodeId Builder::Shaped(NodeId x, const Shape& to) { return shape(x) == to ? x : Reshape(x, to); }

NodeId Builder::Join(const NodeIds& pieces, int axis) {
  NodeIds kept;
  for (NodeId piece : pieces) {
    if (shape(piece)[axis] > 0) kept.push_back(piece);
  }
  if (kept.size() > 1) return Concat(std::move(kept), axis);
  return kept.empty() ? pieces.front() : kept.front();
}

NodeId Builder::Tile(NodeId x, int axis, int64_t times) { return Copies(x, axis, times, false); }

NodeId Builder::Repeat(NodeId x, int axis, int64_t times) { return Copies(x, axis, times, true); }

NodeId Builder::Copies(NodeId x, int axis, int64_t times, bool of_each_element) {
  if (times == 1) return x;
  const Shape result = ReplaceAxis(shape(x), axis, {shape(x)[axis] * times});
  if (ElementCount(result) == 0) return Splat(dtype(x), 0, result);
  if (shape(x)[axis] == 1) return Broadcast(x, result);
  x = WithRoomForAxis(x, axis);
  return Shaped(InsertAxis(x, of_each_element ? axis + 1 : axis, times), result);
}

NodeId Builder::InsertAxis(NodeId x, int position, int64_t extent) {
  View view = View::Identity(shape(x));
  view.axes.insert(view.axes.begin() + position, {View::kBroadcast, 0, extent});
  return Viewed(x, view);
}

NodeId Builder::WithRoomForAxis(NodeId x, int& axis) {
  if (rank(x) < kMaxRank) return x;
  const Shape& full = shape(x);
  const auto middle = full.begin() + std::exchange(axis, 1);
  return Shaped(
      x, {ElementCount(Shape(full.begin(), middle)), *middle, ElementCount(Shape(middle + 1, full.end()))});
}

}  // namespace bitlathe::frontend
