#include "compiler/frontend/numpy/look_up.h"

#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/numpy/subscript.h"

namespace bitlathe::frontend {
namespace {

// The indices in the narrowest type of their signedness that also holds `extent`.
NodeId WideEnoughFor(Builder& graph, NodeId indices, int64_t extent) {
  DType dtype = graph.dtype(indices);
  while (MaxOf(dtype) < extent)
    dtype = (IsSigned(dtype) ? SignedOfSize : UnsignedOfSize)(2 * ByteSize(dtype));
  return graph.Convert(indices, dtype);
}

// NumPy casts indices to int64, so a uint64 from 2^63 up counts from the end.
NodeId WithinInt64(Builder& graph, NodeId indices) {
  return graph.dtype(indices) == DType::kUint64 ? graph.Convert(indices, DType::kInt64) : indices;
}

StatusOr<NodeId> IndicesInMode(Context& context, NodeId indices, int axis, int64_t extent,
                               std::string_view mode) {
  Builder& graph = context.graph;
  if (mode != "raise" && mode != "wrap" && mode != "clip") {
    return InvalidArgument("mode must be 'raise', 'wrap' or 'clip', not '{}'", mode);
  }
  if (mode == "raise" || extent == 0 || !IsInteger(graph.dtype(indices)))
    return CheckedIndices(context, indices, axis, extent);
  indices = WideEnoughFor(graph, WithinInt64(graph, indices), extent);
  if (mode == "wrap") return graph.ApplyLiteral(Op::kMod, indices, extent);
  return graph.ApplyLiteral(Op::kMin, graph.ApplyLiteral(Op::kMax, indices, 0), extent - 1);
}

StatusOr<Value> Take(Call& call) {
  Builder& graph = call.graph;
  const auto [source, axis] = call.AlongAxis("a");
  NodeId indices = call.node("indices");
  if (graph.dtype(indices) == DType::kBool || graph.count(indices) == 0)
    indices = graph.Convert(indices, DType::kUint8);
  BITLATHE_ASSIGN(indices,
                  IndicesInMode(call.context, indices, axis, graph.shape(source)[axis], call.text("mode")));
  BITLATHE_ASSIGN(const NodeId taken, TakeChecked(graph, source, indices, axis));
  return call.has("out") ? call.ResultOrOut(taken, "same_kind")
                         : NewResult(call.context, taken, call.array("a").big_endian);
}

StatusOr<Value> TakeAlongAxis(Call& call) {
  Builder& graph = call.graph;
  auto [source, axis] = call.AlongAxis("arr");
  NodeId indices = call.node("indices");
  if (graph.rank(indices) != graph.rank(source)) {
    return InvalidArgument("np.take_along_axis needs indices of rank {}, not {}", graph.rank(source),
                           ToString(graph.type(indices)));
  }
  const int64_t extent = graph.shape(source)[axis];
  BITLATHE_ASSIGN(const Shape result,
                  BroadcastShapes(ReplaceAxis(graph.shape(source), axis, {1}), graph.shape(indices)));
  BITLATHE_TRY(CheckShape(ReplaceAxis(result, axis, {extent})));
  BITLATHE_ASSIGN(indices, CheckedIndices(call.context, indices, axis, extent));
  source = graph.Broadcast(source, ReplaceAxis(result, axis, {extent}));
  const NodeId taken = graph.Gather(source, graph.Broadcast(indices, result), axis);
  return LaidOut(call.Result(taken, call.array("arr").big_endian), IterationOrder(call.array("indices")));
}

StatusOr<Value> WithItemSet(Call& call) {
  Array* copy = NewArray(call.context, call.node("a"), call.array("a").big_endian);
  BITLATHE_TRY(SetItem(call.context, *copy, call.value("key"), call.value("value")));
  return copy;
}

StatusOr<Value> Fill(Call& call) {
  BITLATHE_TRY(SetItem(call.context, call.array("a"), Ellipsis{}, call.value("value")));
  return None{};
}

StatusOr<Value> CopyTo(Call& call) {
  BITLATHE_TRY(CheckCast(call.value("src"), call.array("dst").dtype(), call.text("casting")));
  Array& target = call.array("dst");
  BITLATHE_ASSIGN(const NodeId old, Read(call.context, target));
  BITLATHE_TRY(SetItem(call.context, target, Ellipsis{}, call.value("src")));
  if (!call.has("where")) return None{};
  BITLATHE_TRY(CheckCast(call.value("where"), DType::kBool, "safe"));
  if (!BroadcastsTo(call.array("where").shape(), target.shape()))
    return InvalidArgument("a mask of shape {} does not fit {}", ToString(call.array("where").shape()),
                           ToString(target.type));
  BITLATHE_ASSIGN(const NodeId copied, Read(call.context, target));
  BITLATHE_TRY(Write(call.context, target, call.graph.Apply(Op::kSelect, {call.node("where"), copied, old})));
  return None{};
}

}  // namespace

StatusOr<NodeId> CheckedIndices(Context& context, NodeId indices, int axis, int64_t extent) {
  Builder& graph = context.graph;
  indices = WithinInt64(graph, indices);
  const DType dtype = graph.dtype(indices);
  if (!IsInteger(dtype)) return InvalidArgument("indices must be integers, not {}", DTypeName(dtype));
  if (graph.count(indices) == 0) return indices;
  if (extent == 0) return InvalidArgument("every index is out of bounds for axis {} with size 0", axis);

  RequireAttrs range{-extent, extent - 1, "index ",
                     fmt::format(" is out of bounds for axis {} with size {}", axis, extent)};
  bool may_be_negative = IsSigned(dtype);
  if (context.IsSmallConstant(indices)) {
    BITLATHE_ASSIGN(const Tensor known, context.Known(indices));
    may_be_negative = false;
    for (int64_t i = 0; i < graph.count(indices); ++i) {
      if (!range.Admits(dtype, known.At(i))) return range.Failure(dtype, known.At(i));
      may_be_negative = may_be_negative || IntegerValue(dtype, known.At(i)) < 0;
    }
  } else if (MaxOf(dtype) >= extent) {
    range.before = fmt::format("{}: index ", context.place.Text());
    context.Hold(std::ssize(range.before));
    indices = graph.Require(indices, std::move(range));
  }
  if (!may_be_negative) return indices;
  indices = WideEnoughFor(graph, indices, extent);
  return graph.Apply(Op::kSelect, {graph.ApplyLiteral(Op::kLt, indices, 0),
                                   graph.ApplyLiteral(Op::kAdd, indices, extent), indices});
}

StatusOr<NodeId> TakeChecked(Builder& graph, NodeId source, NodeId indices, int axis) {
  const Shape shape = graph.shape(source);
  const Shape at = graph.shape(indices);
  const Shape result = ReplaceAxis(shape, axis, at);
  BITLATHE_TRY(CheckShape(result));
  if (ElementCount(result) == 0) return graph.Splat(graph.dtype(source), 0, result);
  if (at.empty()) {
    NodeIds starts(shape.size(), graph.Integer(DType::kInt64, 0));
    starts[axis] = graph.Convert(indices, DType::kInt64);
    return graph.Shaped(graph.DynamicSlice(source, starts, ReplaceAxis(shape, axis, {1})), result);
  }
  // Gather along the indices' last axis, with the source repeated over their others.
  View table = View::Identity(shape);
  View spread = View::Identity(at);
  for (int i = 0; i + 1 < at.size(); ++i)
    table.axes.insert(table.axes.begin() + axis + i, {View::kBroadcast, 0, at[i]});
  for (int i = 0; i < shape.size(); ++i) {
    if (i != axis)
      spread.axes.insert(i < axis ? spread.axes.begin() + i : spread.axes.end(),
                         {View::kBroadcast, 0, shape[i]});
  }
  BITLATHE_TRY(CheckShape(table.shape()));
  return graph.Gather(graph.Through(source, table), graph.Through(indices, spread),
                      axis + static_cast<int>(at.size()) - 1);
}

NodeId Scattered(Builder& graph, NodeId base, NodeId indices, NodeId updates, ScatterAttrs how) {
  if (graph.count(indices) == 0) return base;
  const DType dtype = graph.dtype(base);
  const DType stored = dtype == DType::kBool ? DType::kUint8 : dtype;
  return graph.Convert(
      graph.Scatter(graph.Convert(base, stored), indices, graph.Convert(updates, stored), how), dtype);
}

Family LookUpFamily() {
  // clang-format off
  return {"Look-ups and assignment", {
    {"operator.getitem", "a: array, key: any", [](Call& c) { return GetItem(c.context, c.array("a"), c.value("key")); },
     "`a[key]`, as a graph spells it."},
    {"operator.setitem", "a: array, key: any, value: any", WithItemSet,
     "A copy of `a` after `a[key] = value`, as a graph spells it."},
    {"np.take .take", "a: array, indices: array, axis: axis = None, out: out = None, mode: str = 'raise'", Take,
     "Indices of any integer type. In mode `raise` one out of range fails the request; `wrap` and `clip` never fail."},
    {"np.take_along_axis", "arr: array, indices: array, axis: axis? = -1", TakeAlongAxis,
     "The other axes broadcast. An index out of range fails the request."},
    {".fill", "a: out, value: operand", Fill, "`a[...] = value`."},
    {"np.copyto", "dst: out, src: operand, casting: str = 'same_kind', where: array = None", CopyTo,
     "`dst[...] = src`, under a casting rule and a mask."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
