// ONNX's products, quantisation, filters and scatters. prelude/onnx_operators.py has their arithmetic.
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/onnx/operator.h"

namespace bitlathe::frontend::onnx {
namespace {

using Lowered = StatusOr<NodeIds>;

Value Given(const NodeCall& call, std::string_view name) {
  return call.has(name) ? call.AsArray(call.tensor(name)) : Value(None{});
}

DType TypeOf(const NodeCall& call, std::string_view name) { return call.graph.dtype(call.tensor(name)); }

Lowered MatMul(NodeCall& call) { return call.Numpy("np.matmul", {{Given(call, "A"), Given(call, "B")}}); }

Lowered MatMulInteger(NodeCall& call) {
  for (const std::string_view name : {"A", "B"}) {
    if (const DType dtype = TypeOf(call, name); !IsInteger(dtype) || ByteSize(dtype) != 1)
      return InvalidArgument("`{}` is {}, but must be int8 or uint8", name, DTypeName(dtype));
  }
  return call.Numpy("core.onnx.MatMulInteger", {{Given(call, "A"), Given(call, "B"),
                                                 Given(call, "a_zero_point"), Given(call, "b_zero_point")}});
}

Lowered Einsum(NodeCall& call) {
  Arguments arguments{{call.text("equation")}};
  for (const NodeId operand : call.tensors("Inputs")) arguments.positional.push_back(call.AsArray(operand));
  return call.Numpy("np.einsum", arguments);
}

Lowered QuantizeLinear(NodeCall& call) {
  DType dtype = call.has("output_dtype") ? call.dtype("output_dtype") : DType::kUint8;
  if (call.has("y_zero_point")) {
    if (call.has("output_dtype") && dtype != TypeOf(call, "y_zero_point"))
      return InvalidArgument("`output_dtype` must be the type of `y_zero_point`");
    dtype = TypeOf(call, "y_zero_point");
  }
  if (!IsInteger(dtype) || ByteSize(dtype) > 2)
    return InvalidArgument("it quantises to integers of 4, 8 or 16 bits, not to {}", DTypeName(dtype));
  const Value zero_point =
      call.AsArray(call.has("y_zero_point") ? call.tensor("y_zero_point") : call.graph.Splat(dtype, 0));
  DType precision = call.has("precision") ? call.dtype("precision") : TypeOf(call, "y_scale");
  if (!IsFloat(precision)) precision = DType::kFloat64;
  return call.Numpy("core.onnx.QuantizeLinear",
                    {{Given(call, "x"), Given(call, "y_scale"), zero_point, call.integer("axis", 1),
                      call.integer("block_size"), call.node.gives_four_bits ? 4 : BitWidth(dtype),
                      ElementType{precision}}});
}

Lowered DequantizeLinear(NodeCall& call) {
  const DType dtype = call.has("output_dtype") ? call.dtype("output_dtype") : TypeOf(call, "x_scale");
  if (!IsFloat(dtype)) return InvalidArgument("it gives floats, not {}", DTypeName(dtype));
  return call.Numpy("core.onnx.DequantizeLinear",
                    {{Given(call, "x"), Given(call, "x_scale"), Given(call, "x_zero_point"),
                      call.integer("axis", 1), call.integer("block_size"), ElementType{dtype}}});
}

Lowered Compress(NodeCall& call) {
  const Value axis = call.has("axis") ? Value(call.integer("axis")) : Value(None{});
  return call.Numpy("np.compress", {{Given(call, "condition"), Given(call, "input"), axis}});
}

Lowered NonZero(NodeCall& call) { return call.Numpy("core.onnx.NonZero", {{Given(call, "X")}}); }

Lowered ScatterElements(NodeCall& call) {
  return call.Numpy("core.onnx.ScatterElements",
                    {{Given(call, "data"), Given(call, "indices"), Given(call, "updates"),
                      call.integer("axis"), call.text("reduction", "none")}});
}

Lowered ScatterND(NodeCall& call) {
  return call.Numpy("core.onnx.ScatterND", {{Given(call, "data"), Given(call, "indices"),
                                             Given(call, "updates"), call.text("reduction", "none")}});
}

Lowered GatherND(NodeCall& call) {
  return call.Numpy("core.onnx.GatherND",
                    {{Given(call, "data"), Given(call, "indices"), call.integer("batch_dims")}});
}

Lowered CumSum(NodeCall& call) {
  BITLATHE_ASSIGN(const int64_t axis, call.KnownInteger("axis"));
  return call.Numpy("core.onnx.CumSum",
                    {{Given(call, "x"), axis, call.flag("exclusive"), call.flag("reverse")}});
}

}  // namespace

std::vector<Operator> JobOperators() {
  constexpr std::string_view kQuantize = "x:T y_scale:any y_zero_point:index?";
  constexpr std::string_view kDequantize = "x:T x_scale:any x_zero_point:T?";
  constexpr std::string_view kScatter = "data:T indices:index updates:T";
  // clang-format off
  return {
    {"MatMul",            1, "A:T B:T",                "",                          kNumbers,  MatMul},
    {"MatMulInteger",    10, "A:index B:index a_zero_point:index? b_zero_point:index?", "", kIntegers, MatMulInteger},
    {"Einsum",           12, "Inputs:T*",              "equation:string",           kNumbers,  Einsum},
    {"QuantizeLinear",   10, kQuantize,                "",                          kNumbers,  QuantizeLinear},
    {"QuantizeLinear",   13, kQuantize,                "axis:int?",                 kNumbers,  QuantizeLinear},
    {"QuantizeLinear",   19, kQuantize,                "axis:int? saturate:int?",   kNumbers,  QuantizeLinear},
    {"QuantizeLinear",   21, kQuantize,                "axis:int? saturate:int? block_size:int? output_dtype:type?", kNumbers, QuantizeLinear},
    {"QuantizeLinear",   23, kQuantize,                "axis:int? saturate:int? block_size:int? output_dtype:type? precision:type?", kNumbers, QuantizeLinear},
    {"DequantizeLinear", 10, kDequantize,              "",                          kIntegers, DequantizeLinear},
    {"DequantizeLinear", 13, kDequantize,              "axis:int?",                 kIntegers, DequantizeLinear},
    {"DequantizeLinear", 21, kDequantize,              "axis:int? block_size:int?", kIntegers, DequantizeLinear},
    {"DequantizeLinear", 23, kDequantize,              "axis:int? block_size:int? output_dtype:type?", kIntegers, DequantizeLinear},
    {"Compress",          9, "input:T condition:bool", "axis:int?",                 kAllTypes, Compress},
    {"NonZero",           9, "X:T",                    "",                          kAllTypes, NonZero},
    {"Scatter",           9, kScatter,                 "axis:int?",                 kAllTypes, ScatterElements},
    {"ScatterElements",  11, kScatter,                 "axis:int?",                 kAllTypes, ScatterElements},
    {"ScatterElements",  16, kScatter,                 "axis:int? reduction:string?", kAllTypes, ScatterElements},
    {"ScatterND",        11, kScatter,                 "",                          kAllTypes, ScatterND},
    {"ScatterND",        16, kScatter,                 "reduction:string?",         kAllTypes, ScatterND},
    {"GatherND",         11, "data:T indices:index",   "",                          kAllTypes, GatherND},
    {"GatherND",         12, "data:T indices:index",   "batch_dims:int?",           kAllTypes, GatherND},
    {"CumSum",           11, "x:T axis:index",         "exclusive:int? reverse:int?", kNumbers, CumSum},
  };
  // clang-format on
}

}  // namespace bitlathe::frontend::onnx
