// ONNX's elementwise operators. Unlike NumPy's, they never promote.
#include <algorithm>

#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/onnx/operator.h"

namespace bitlathe::frontend::onnx {
namespace {

using Lowered = StatusOr<NodeIds>;

// The first opset in which binary operators broadcast as NumPy's do.
constexpr int kNumpyBroadcasting = 7;

// B in the shape of A. The old rule broadcasts only B, only on request, and lines it up at `axis`.
StatusOr<NodeId> BroadcastByOldRule(NodeCall& call) {
  Builder& graph = call.graph;
  const NodeId b = call.tensor("B");
  const Shape& target = graph.shape(call.tensor("A"));
  Shape shape = graph.shape(b);
  if (!call.flag("broadcast") && shape != target) {
    return InvalidArgument("the shapes {} and {} differ: before opset {}, that needs broadcast=1",
                           ToString(target), ToString(shape), kNumpyBroadcasting);
  }
  if (call.flag("broadcast") && call.has("axis") && graph.count(b) != 1) {
    BITLATHE_ASSIGN(const int axis, call.Axis(0));
    if (axis + shape.size() > target.size())
      return InvalidArgument("{} does not fit in {} from axis {}", ToString(shape), ToString(target), axis);
    shape.resize(target.size() - axis, 1);
  }
  if (!BroadcastsTo(shape, target))
    return InvalidArgument("cannot broadcast {} to {}", ToString(shape), ToString(target));
  return graph.Broadcast(graph.Shaped(b, shape), target);
}

// A and B, with shapes that broadcast.
StatusOr<NodeIds> Operands(NodeCall& call) {
  NodeIds operands = {call.tensor("A"), call.tensor("B")};
  if (call.node.op->since < kNumpyBroadcasting) {
    BITLATHE_ASSIGN(operands[1], BroadcastByOldRule(call));
  }
  BITLATHE_TRY(BroadcastShapes(call.graph.shape(operands[0]), call.graph.shape(operands[1])).status());
  return operands;
}

Lowered Binary(NodeCall& call, std::string_view ufunc) {
  BITLATHE_ASSIGN(const NodeIds operands, Operands(call));
  return call.Numpy(ufunc, {{call.AsArray(operands[0]), call.AsArray(operands[1])}});
}

template <Op kOp>
Lowered Binary(NodeCall& call) {
  BITLATHE_ASSIGN(const NodeIds operands, Operands(call));
  return NodeIds{call.graph.Apply(kOp, operands)};
}

template <Op kOp>
Lowered Unary(NodeCall& call) {
  return NodeIds{call.graph.Apply(kOp, {call.data()})};
}

// C's quotient or remainder of signed integers: those of the magnitudes, with the sign put back.
NodeId Truncating(Builder& graph, Op op, NodeId a, NodeId b) {
  const DType dtype = graph.dtype(a);
  const auto magnitude = [&](NodeId x) {
    return graph.SameBits(graph.Apply(Op::kAbs, {x}), UnsignedOfSize(ByteSize(dtype)));
  };
  const NodeId result = graph.SameBits(graph.Apply(op, {magnitude(a), magnitude(b)}), dtype);
  const NodeId sign = op == Op::kMod ? a : graph.Apply(Op::kXor, {a, b});
  return graph.Apply(Op::kSelect,
                     {graph.ApplyLiteral(Op::kLt, sign, 0), graph.Apply(Op::kNeg, {result}), result});
}

Lowered Div(NodeCall& call) {
  Builder& graph = call.graph;
  BITLATHE_ASSIGN(const NodeIds operands, Operands(call));
  const DType dtype = graph.dtype(call.data());
  if (IsSigned(dtype)) return NodeIds{Truncating(graph, Op::kFloorDiv, operands[0], operands[1])};
  return NodeIds{graph.Apply(IsFloat(dtype) ? Op::kDiv : Op::kFloorDiv, operands)};
}

Lowered Mod(NodeCall& call) {
  Builder& graph = call.graph;
  BITLATHE_ASSIGN(const NodeIds operands, Operands(call));
  const DType dtype = graph.dtype(call.data());
  if (!call.flag("fmod") || IsUnsigned(dtype)) return NodeIds{graph.Apply(Op::kMod, operands)};
  if (IsSigned(dtype)) return NodeIds{Truncating(graph, Op::kMod, operands[0], operands[1])};
  const NodeId magnitude =
      graph.Apply(Op::kMod, {graph.Apply(Op::kAbs, {operands[0]}), graph.Apply(Op::kAbs, {operands[1]})});
  return call.Numpy("np.copysign", {{call.AsArray(magnitude), call.AsArray(operands[0])}});
}

Lowered BitShift(NodeCall& call) {
  const std::string_view direction = call.text("direction");
  if (direction != "LEFT" && direction != "RIGHT")
    return InvalidArgument("`direction` must be LEFT or RIGHT, not '{}'", direction);
  return call.Numpy(direction == "LEFT" ? "np.left_shift" : "np.right_shift",
                    {{call.AsArray(call.tensor("X")), call.AsArray(call.tensor("Y"))}});
}

template <Op kOp>
Lowered Extreme(NodeCall& call) {
  Builder& graph = call.graph;
  const NodeIds operands = call.tensors("data");
  NodeId result = operands.front();
  for (NodeId operand : std::span(operands).subspan(1)) {
    BITLATHE_TRY(BroadcastShapes(graph.shape(result), graph.shape(operand)).status());
    result = graph.Apply(kOp, {result, operand});
  }
  return NodeIds{result};
}

Lowered Clip(NodeCall& call) {
  Builder& graph = call.graph;
  const DType dtype = graph.dtype(call.data());
  NodeId result = call.data();
  for (const auto& [name, op] : {std::pair("min", Op::kMax), std::pair("max", Op::kMin)}) {
    if (call.has(name)) {
      BITLATHE_ASSIGN(const NodeId bound, call.Scalar(name));
      result = graph.Apply(op, {result, graph.Convert(bound, dtype)});
    } else if (IsFloat(dtype)) {
      // The type's own finite range, but version 6 spells out that of float32.
      const DType ranged = call.node.op->since == 6 && dtype == DType::kFloat64 ? DType::kFloat32 : dtype;
      const Bits largest = ReductionStart(Op::kMin, ranged) - 1;
      const NodeId bound = graph.Splat(ranged, op == Op::kMax ? largest | SignBit(ranged) : largest);
      result = graph.Apply(op, {result, graph.Convert(bound, dtype)});
    }
  }
  return NodeIds{result};
}

Lowered Where(NodeCall& call) {
  return call.Numpy("np.where", {{call.AsArray(call.tensor("condition")), call.AsArray(call.tensor("X")),
                                  call.AsArray(call.tensor("Y"))}});
}

// `saturate` and `round_mode` concern only the 8-bit floats.
Lowered Cast(NodeCall& call) {
  const DType to = call.has("to") ? call.dtype("to") : call.graph.dtype(call.tensor("target_type"));
  return NodeIds{call.graph.Convert(call.data(), to)};
}

Lowered BitCast(NodeCall& call) {
  const DType from = call.graph.dtype(call.data());
  const DType to = call.dtype("to");
  if (ByteSize(from) != ByteSize(to))
    return InvalidArgument("{} and {} must have the same width", DTypeName(from), DTypeName(to));
  return NodeIds{call.graph.SameBits(call.data(), to)};
}

Lowered Equal(NodeCall& call) { return Binary(call, "np.equal"); }
Lowered Greater(NodeCall& call) { return Binary(call, "np.greater"); }
Lowered GreaterOrEqual(NodeCall& call) { return Binary(call, "np.greater_equal"); }

}  // namespace

std::vector<Operator> ElementwiseOperators() {
  using enum Op;
  // `consumed_inputs` was a hint for reusing memory.
  constexpr std::string_view kHint = "consumed_inputs:ints?";
  constexpr std::string_view kOldRule = "broadcast:int? axis:int?";
  constexpr std::string_view kOldRuleAndHint = "broadcast:int? axis:int? consumed_inputs:ints?";
  // clang-format off
  return {
    {"Add",             1, "A:T B:T", kOldRuleAndHint, kNumbers,  Binary<kAdd>},
    {"Add",             7, "A:T B:T", "",              kNumbers,  Binary<kAdd>},
    {"Sub",             1, "A:T B:T", kOldRuleAndHint, kNumbers,  Binary<kSub>},
    {"Sub",             7, "A:T B:T", "",              kNumbers,  Binary<kSub>},
    {"Mul",             1, "A:T B:T", kOldRuleAndHint, kNumbers,  Binary<kMul>},
    {"Mul",             7, "A:T B:T", "",              kNumbers,  Binary<kMul>},
    {"Div",             1, "A:T B:T", kOldRuleAndHint, kNumbers,  Div},
    {"Div",             7, "A:T B:T", "",              kNumbers,  Div},
    {"Mod",            10, "A:T B:T", "fmod:int?",     kNumbers,  Mod},
    {"And",             1, "A:T B:T", kOldRule,        kBools,    Binary<kAnd>},
    {"And",             7, "A:T B:T", "",              kBools,    Binary<kAnd>},
    {"Or",              1, "A:T B:T", kOldRule,        kBools,    Binary<kOr>},
    {"Or",              7, "A:T B:T", "",              kBools,    Binary<kOr>},
    {"Xor",             1, "A:T B:T", kOldRule,        kBools,    Binary<kXor>},
    {"Xor",             7, "A:T B:T", "",              kBools,    Binary<kXor>},
    {"BitwiseAnd",     18, "A:T B:T", "",              kIntegers, Binary<kAnd>},
    {"BitwiseOr",      18, "A:T B:T", "",              kIntegers, Binary<kOr>},
    {"BitwiseXor",     18, "A:T B:T", "",              kIntegers, Binary<kXor>},
    {"Equal",           1, "A:T B:T", kOldRule,        kAllTypes, Equal},
    {"Equal",           7, "A:T B:T", "",              kAllTypes, Equal},
    {"Less",            1, "A:T B:T", kOldRule,        kNumbers,  Binary<kLt>},
    {"Less",            7, "A:T B:T", "",              kNumbers,  Binary<kLt>},
    {"Greater",         1, "A:T B:T", kOldRule,        kNumbers,  Greater},
    {"Greater",         7, "A:T B:T", "",              kNumbers,  Greater},
    {"LessOrEqual",    12, "A:T B:T", "",              kNumbers,  Binary<kLe>},
    {"GreaterOrEqual", 12, "A:T B:T", "",              kNumbers,  GreaterOrEqual},
    {"Not",             1, "X:T",     "",              kBools,    Unary<kNot>},
    {"BitwiseNot",     18, "X:T",     "",              kIntegers, Unary<kNot>},
    {"Neg",             1, "X:T",     kHint,           kNumbers,  Unary<kNeg>},
    {"Abs",             1, "X:T",     kHint,           kNumbers,  Unary<kAbs>},
    {"Floor",           1, "X:T",     kHint,           kFloats,   Unary<kFloor>},
    {"Ceil",            1, "X:T",     kHint,           kFloats,   Unary<kCeil>},
    {"Round",          11, "X:T",     "",              kFloats,   Unary<kRint>},
    {"Sqrt",            1, "X:T",     kHint,           kFloats,   Unary<kSqrt>},
    {"Min",             1, "data:T*", kHint,           kNumbers,  Extreme<kMin>},
    {"Max",             1, "data:T*", kHint,           kNumbers,  Extreme<kMax>},

    {"BitShift", 11, "X:T Y:T",                 "direction:string",                            kIntegers, BitShift},
    {"Clip",      1, "input:T",                 "min:float? max:float? consumed_inputs:ints?", kNumbers,  Clip},
    {"Clip",      6, "input:T",                 "min:float? max:float?",                       kNumbers,  Clip},
    {"Clip",     11, "input:T min:T? max:T?",   "",                                            kNumbers,  Clip},
    {"Where",     9, "condition:bool X:T Y:T",  "",                                            kAllTypes, Where},
    {"Cast",      1, "input:T",                 "to:typename",                                 kAllTypes, Cast},
    {"Cast",      6, "input:T",                 "to:type saturate:int? round_mode:string?",    kAllTypes, Cast},
    {"CastLike", 15, "input:T target_type:any", "saturate:int? round_mode:string?",            kAllTypes, Cast},
    {"BitCast",  26, "input:T",                 "to:type",                                     kAllTypes, BitCast},
  };
  // clang-format on
}

}  // namespace bitlathe::frontend::onnx
