#include "compiler/frontend/numpy/power.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

constexpr std::string_view kNegativePower = "integers cannot be raised to a negative power: use a float base";

// The elements of a small constant, or else none.
StatusOr<Values> ConstantElements(Context& context, NodeId node) {
  Values elements;
  if (!context.IsSmallConstant(node)) return elements;
  BITLATHE_ASSIGN(const Tensor tensor, context.Known(node));
  BITLATHE_TRY(context.Spend(tensor.type().element_count()));
  for (int64_t i = 0; i < tensor.type().element_count(); ++i) {
    elements.push_back(ElementAsNumber(tensor.dtype(), tensor.At(i)));
  }
  return elements;
}

// Square and multiply. A bit that every exponent has, or none has, needs no select.
StatusOr<NodeId> IntegerPower(Builder& graph, NodeId base, NodeId exponent, const Values& exponents) {
  Bits in_any = 0;
  Bits in_all = ~Bits{0};
  for (const Value& value : exponents) {
    if (value.integer() < 0) return InvalidArgument("{}", kNegativePower);
    in_any |= value.integer().get_ui();
    in_all &= value.integer().get_ui();
  }
  const DType dtype = graph.dtype(base);
  const NodeId one = graph.Integer(dtype, 1);
  std::optional<NodeId> product;
  for (int bit = 0; bit < std::bit_width(in_any); ++bit) {
    if (bit > 0) base = graph.Apply(Op::kMul, {base, base});
    const Bits mask = Bits{1} << bit;
    if ((in_any & mask) == 0) continue;
    NodeId factor = base;
    if ((in_all & mask) == 0) {
      factor = graph.Apply(
          Op::kSelect, {graph.Truth(graph.Apply(Op::kAnd, {exponent, graph.Splat(dtype, mask)})), base, one});
    }
    product = product ? graph.Apply(Op::kMul, {*product, factor}) : factor;
  }
  return product.value_or(one);
}

// NumPy has exact short cuts for these scalar exponents.
NodeId FloatPower(Builder& graph, NodeId base, NodeId exponent, const Values& exponents) {
  if (exponents.size() == 1) {
    const double value = exponents.front().real();
    const NodeId one = graph.Integer(graph.dtype(base), 1);
    if (value == -1) return graph.Apply(Op::kDiv, {one, base});
    if (value == 0) return one;
    if (value == 1) return base;
    if (value == 2) return graph.Apply(Op::kMul, {base, base});
  }
  return graph.Apply(Op::kPow, {base, exponent});
}

// 2 to a whole power, built from exponent fields so that it vectorises. The product of two halves,
// each a normal number, overflows and underflows just as pow does.
NodeId FloatPowerOfTwo(Builder& graph, NodeId whole_exponent) {
  const DType dtype = graph.dtype(whole_exponent);
  const DType integer = SignedOfSize(ByteSize(dtype));
  const Bits infinity = ReductionStart(Op::kMin, dtype);
  const int mantissa_bits = std::countr_zero(infinity);
  const auto bias = static_cast<int64_t>(infinity >> (mantissa_bits + 1));
  const int64_t reach = 2 * (bias - 1);
  const NodeId clamped =
      graph.ApplyLiteral(Op::kMin, graph.ApplyLiteral(Op::kMax, whole_exponent, -reach), reach);
  const NodeId exponent = graph.Convert(clamped, integer);
  const NodeId half = graph.ApplyLiteral(Op::kShr, exponent, 1);
  const auto two_to = [&](NodeId power) {
    return graph.SameBits(
        graph.ApplyLiteral(Op::kShl, graph.ApplyLiteral(Op::kAdd, power, bias), mantissa_bits), dtype);
  };
  return graph.Apply(Op::kMul, {two_to(half), two_to(graph.Apply(Op::kSub, {exponent, half}))});
}

// Whether it is a float that was made from an integer.
bool IsWhole(const Builder& graph, NodeId x) {
  return IsFloat(graph.dtype(x)) && graph[x].op == Op::kCast && !IsFloat(graph.dtype(graph[x].operands[0]));
}

NodeId PowerOfTwo(Context& context, NodeId base, NodeId exponent) {
  Builder& graph = context.graph;
  const DType dtype = graph.dtype(base);
  if (IsFloat(dtype)) {
    return IsWhole(graph, exponent) && ByteSize(dtype) > 2 ? FloatPowerOfTwo(graph, exponent)
                                                           : graph.Apply(Op::kPow, {base, exponent});
  }
  if (IsSigned(dtype)) {
    exponent =
        graph.Require(exponent, {0, std::numeric_limits<int64_t>::max(), context.place.Text() + ": exponent ",
                                 fmt::format(": {}", kNegativePower)});
  }
  return graph.Apply(Op::kShl, {graph.Integer(dtype, 1), exponent});
}

}  // namespace

StatusOr<NodeId> Power(Context& context, NodeId base, NodeId exponent) {
  Builder& graph = context.graph;
  BITLATHE_ASSIGN(const Shape shape, BroadcastShapes(graph.shape(base), graph.shape(exponent)));
  if (graph.count(exponent) == 0) return graph.Splat(graph.dtype(base), 0, shape);

  BITLATHE_ASSIGN(const Values exponents, ConstantElements(context, exponent));
  const auto is_whole = [](const Value& value) { return value.real() == std::trunc(value.real()); };
  if (!exponents.empty() && std::ranges::all_of(exponents, is_whole)) {
    if (IsFloat(graph.dtype(base)))
      return graph.Broadcast(FloatPower(graph, base, exponent, exponents), shape);
    BITLATHE_ASSIGN(const NodeId power, IntegerPower(graph, base, exponent, exponents));
    return graph.Broadcast(power, shape);
  }

  BITLATHE_ASSIGN(const Values bases, ConstantElements(context, base));
  if (!bases.empty() && std::ranges::all_of(bases, [](const Value& value) { return value.real() == 2; })) {
    return graph.Broadcast(PowerOfTwo(context, base, exponent), shape);
  }
  if (int shift = 0; bases.size() == 1 && IsWhole(graph, exponent) && ByteSize(graph.dtype(base)) > 2 &&
                     std::frexp(bases.front().real(), &shift) == 0.5) {
    // The product is exact, or else so large that the power overflows or underflows anyway.
    return graph.Broadcast(FloatPowerOfTwo(graph, graph.ApplyLiteral(Op::kMul, exponent, shift - 1)), shape);
  }
  return InvalidArgument(
      "a power needs a constant whole exponent, the base 2, or a float power of 2 as the base of an integer, "
      "since transcendental functions are out of "
      "scope: "
      "for a square root use np.sqrt");
}

}  // namespace bitlathe::frontend
