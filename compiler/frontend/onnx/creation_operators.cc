// The ONNX operators that make a tensor from attributes, shapes and a few numbers.
#include <algorithm>
#include <cmath>

#include "compiler/frontend/numpy/number_watch.h"
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/onnx/operator.h"

namespace bitlathe::frontend::onnx {
namespace {

StatusOr<NodeIds> Constant(NodeCall& call) {
  const auto& values = call.node.attributes;
  if (values.size() != 1) return InvalidArgument("it must have one value, not {}", values.size());
  return NodeIds{call.tensor(values.begin()->first)};
}

StatusOr<NodeIds> ConstantOfShape(NodeCall& call) {
  BITLATHE_ASSIGN(const Shape shape, call.KnownIntegers("input"));
  BITLATHE_TRY(CheckShape(shape));
  BITLATHE_ASSIGN(const NodeId fill,
                  call.has("value") ? call.Scalar("value") : call.graph.Splat(DType::kFloat32, 0));
  return NodeIds{call.graph.Broadcast(fill, shape)};
}

StatusOr<NodeIds> ShapeOf(NodeCall& call) {
  const Shape& shape = call.graph.shape(call.data());
  const int64_t rank = std::ssize(shape);
  const auto clamped = [&](int64_t axis) {
    return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank);
  };
  const int64_t start = clamped(call.integer("start", 0));
  const int64_t end = std::max(start, clamped(call.integer("end", rank)));
  const Value extents = call.AsTuple(Dims(shape.begin() + start, shape.begin() + end));
  return call.Numpy("np.array", {{extents, ElementType{DType::kInt64}}});
}

StatusOr<NodeIds> Size(NodeCall& call) {
  WatchData(call.context, call.graph.count(call.data()));
  return NodeIds{call.graph.Integer(DType::kInt64, call.graph.count(call.data()))};
}

// Element i is `start + i * delta`, where np.arange would step by the difference of the first two.
StatusOr<NodeIds> FloatRange(NodeCall& call, NodeId start, NodeId limit, NodeId delta) {
  Builder& graph = call.graph;
  const DType stash = call.has("stash_type") ? call.dtype("stash_type") : DType::kFloat32;
  if (!IsFloat(stash)) return InvalidArgument("`stash_type` must be a float, not {}", DTypeName(stash));
  const DType wide = ByteSize(graph.dtype(start)) == 2 ? stash : graph.dtype(start);
  const NodeId origin = graph.Convert(start, wide);
  // As in ONNX's shape inference, the difference is rounded to the type and the quotient to float64.
  const NodeId span = graph.Apply(Op::kSub, {graph.Convert(limit, wide), origin});
  const NodeId steps =
      graph.Apply(Op::kDiv, {graph.Convert(span, DType::kFloat64), graph.Convert(delta, DType::kFloat64)});
  BITLATHE_ASSIGN(const Value known_steps, ToNumber(call.context, call.AsArray(steps)));
  if (!std::isfinite(known_steps.real())) return InvalidArgument("the range must be finite");
  BITLATHE_ASSIGN(const NodeIds positions, call.Numpy("np.arange", {{Int(std::ceil(known_steps.real()))}}));
  const NodeId offsets =
      graph.Apply(Op::kMul, {graph.Convert(positions[0], wide), graph.Convert(delta, wide)});
  return NodeIds{graph.Convert(graph.Apply(Op::kAdd, {origin, offsets}), graph.dtype(start))};
}

StatusOr<NodeIds> Range(NodeCall& call) {
  BITLATHE_ASSIGN(const NodeId start, call.Scalar("start"));
  BITLATHE_ASSIGN(const NodeId limit, call.Scalar("limit"));
  BITLATHE_ASSIGN(const NodeId delta, call.Scalar("delta"));
  BITLATHE_ASSIGN(const Value step, ToNumber(call.context, call.AsArray(delta)));
  if (step.real() == 0) return InvalidArgument("`delta` must not be 0");
  const DType dtype = call.graph.dtype(start);
  if (IsFloat(dtype)) return FloatRange(call, start, limit, delta);
  return call.Numpy("np.arange", {{call.AsArray(start), call.AsArray(limit), step, ElementType{dtype}}});
}

}  // namespace

std::vector<Operator> CreationOperators() {
  constexpr std::string_view kValues =
      "value:tensor? sparse_value:sparse? value_int:int? value_ints:ints? value_float:float? "
      "value_floats:floats?";
  // clang-format off
  return {
    {"Constant",         1, "",                        kValues,               kAllTypes, Constant},
    {"ConstantOfShape",  9, "input:index",             "value:tensor?",       kAllTypes, ConstantOfShape},
    {"Shape",            1, "data:T",                  "",                    kAllTypes, ShapeOf},
    {"Shape",           15, "data:T",                  "start:int? end:int?", kAllTypes, ShapeOf},
    {"Size",             1, "data:T",                  "",                    kAllTypes, Size},
    {"Range",           11, "start:T limit:T delta:T", "",                    kNumbers,  Range},
    {"Range",           27, "start:T limit:T delta:T", "stash_type:type?",    kNumbers,  Range},
  };
  // clang-format on
}

}  // namespace bitlathe::frontend::onnx
