#include "compiler/frontend/numpy/ufuncs.h"

#include <algorithm>
#include <array>
#include <limits>

#include "compiler/frontend/numpy/power.h"

namespace bitlathe::frontend {
namespace {

using enum Op;
using enum Loop;
using Emitted = StatusOr<NodeId>;

// `kOp` where the core has it for this type. Elsewhere the operand is its own result.
template <Op kOp>
Emitted Unary(Context& context, NodeId x, NodeId /*y*/) {
  return Contains(Info(kOp).operand_types, context.graph.dtype(x)) ? context.graph.Apply(kOp, {x}) : x;
}

template <Op kOp, Op kOnBools = kOp>
Emitted Binary(Context& context, NodeId x, NodeId y) {
  return context.graph.Apply(context.graph.dtype(x) == DType::kBool ? kOnBools : kOp, {x, y});
}

template <Op kOp, bool kSwapped = false>
Emitted Compare(Context& context, NodeId x, NodeId y) {
  Builder& graph = context.graph;
  const DType dtype = graph.dtype(x) == DType::kBool ? DType::kUint8 : graph.dtype(x);
  return graph.Apply(kOp, {graph.Convert(kSwapped ? y : x, dtype), graph.Convert(kSwapped ? x : y, dtype)});
}

Emitted Same(Context& /*context*/, NodeId x, NodeId /*y*/) { return x; }

Emitted Square(Context& context, NodeId x, NodeId /*y*/) { return context.graph.Apply(kMul, {x, x}); }

Emitted Sign(Context& context, NodeId x, NodeId /*y*/) {
  Builder& graph = context.graph;
  const DType dtype = graph.dtype(x);
  const NodeId zero = graph.Integer(dtype, 0);
  const NodeId sign = graph.Apply(kSub, {graph.Convert(graph.Apply(kLt, {zero, x}), dtype),
                                         graph.Convert(graph.Apply(kLt, {x, zero}), dtype)});
  return IsFloat(dtype) ? graph.Apply(kSelect, {graph.IsNan(x), x, sign}) : sign;
}

Emitted HasSignBit(Context& context, NodeId x, NodeId /*y*/) {
  Builder& graph = context.graph;
  const DType dtype = graph.dtype(x);
  if (!IsFloat(dtype) && !IsSigned(dtype)) return graph.Splat(DType::kBool, 0, graph.shape(x));
  return graph.ApplyLiteral(kLt, graph.SameBits(x, SignedOfSize(ByteSize(dtype))), 0);
}

Emitted CopySign(Context& context, NodeId x, NodeId y) {
  Builder& graph = context.graph;
  const DType bits = UnsignedOfSize(ByteSize(graph.dtype(x)));
  const NodeId sign = graph.Apply(kAnd, {graph.SameBits(y, bits), graph.Splat(bits, SignBit(bits))});
  return graph.SameBits(graph.Apply(kOr, {graph.SameBits(graph.Apply(kAbs, {x}), bits), sign}),
                        graph.dtype(x));
}

Emitted IsNan(Context& context, NodeId x, NodeId /*y*/) { return context.graph.IsNan(x); }

template <Op kOp>
Emitted AgainstInfinity(Context& context, NodeId x, NodeId /*y*/) {
  Builder& graph = context.graph;
  if (!IsFloat(graph.dtype(x))) return graph.Splat(DType::kBool, kOp == kLt ? 1 : 0, graph.shape(x));
  return graph.Apply(
      kOp, {graph.Apply(kAbs, {x}), graph.Real(graph.dtype(x), std::numeric_limits<double>::infinity())});
}

Emitted BitwiseCount(Context& context, NodeId x, NodeId /*y*/) {
  Builder& graph = context.graph;
  return graph.Convert(graph.Apply(kPopcount, {IsSigned(graph.dtype(x)) ? graph.Apply(kAbs, {x}) : x}),
                       DType::kUint8);
}

// clang-format off
constexpr auto kUfuncs = std::to_array<Ufunc>({
  {"np.add",                               2, kAllTypes, kCommon,           Binary<kAdd, kOr>,    "`+`. Integers wrap; on bools it is or."},
  {"np.subtract",                          2, kNumbers,  kCommon,           Binary<kSub>,         "`-`. Integers wrap."},
  {"np.multiply",                          2, kAllTypes, kCommon,           Binary<kMul, kAnd>,   "`*`. Integers wrap; on bools it is and."},
  {"np.divide np.true_divide",             2, kFloats,   kIntegerAsFloat64, Binary<kDiv>,         "`/`."},
  {"np.floor_divide",                      2, kNumbers,  kBoolAsInt8,       Binary<kFloorDiv>,    "`//`. An integer over 0 gives 0, and the minimum over -1 gives the minimum."},
  {"np.remainder np.mod",                  2, kNumbers,  kBoolAsInt8,       Binary<kMod>,         "`%`. It has the divisor's sign, and an integer modulo 0 gives 0."},
  {"np.fmod",                              2, kNumbers,  kBoolAsInt8,       Binary<kFmod>,        "It has the dividend's sign, and an integer modulo 0 gives 0."},
  {"np.power np.pow",                      2, kNumbers,  kBoolAsInt8,       Power,                "`**`. The exponent is a constant of whole numbers, or the base is 2, or a float power of 2 under integers. A negative integer exponent fails."},
  {"np.minimum",                           2, kAllTypes, kCommon,           Binary<kMin, kAnd>,   "NaN propagates, and -0 is below +0."},
  {"np.maximum",                           2, kAllTypes, kCommon,           Binary<kMax, kOr>,    "NaN propagates, and -0 is below +0."},
  {"np.copysign",                          2, kFloats,   kSmallestFloat,    CopySign,             "Moves the sign bit."},
  {"np.negative",                          1, kNumbers,  kCommon,           Unary<kNeg>,          "Unary `-`. Integers wrap."},
  {"np.positive",                          1, kNumbers,  kCommon,           Same,                 "Unary `+`."},
  {"np.absolute np.abs",                   1, kAllTypes, kCommon,           Unary<kAbs>,          "`abs`. The least signed integer is its own."},
  {"np.square",                            1, kNumbers,  kBoolAsInt8,       Square,               "Integers wrap."},
  {"np.sign",                              1, kNumbers,  kCommon,           Sign,                 "-1, 0, 1 or NaN."},
  {"np.floor",                             1, kAllTypes, kCommon,           Unary<kFloor>,        "Keeps the type."},
  {"np.ceil",                              1, kAllTypes, kCommon,           Unary<kCeil>,         "Keeps the type."},
  {"np.trunc",                             1, kAllTypes, kCommon,           Unary<kTrunc>,        "Keeps the type."},
  {"np.rint",                              1, kFloats,   kSmallestFloat,    Unary<kRint>,         "Ties go to even."},
  {"np.sqrt",                              1, kFloats,   kSmallestFloat,    Unary<kSqrt>,         "Correctly rounded."},
  {"np.isnan",                             1, kAllTypes, kPredicate,        IsNan,                "False for integers."},
  {"np.isinf",                             1, kAllTypes, kPredicate,        AgainstInfinity<kEq>, "False for integers."},
  {"np.isfinite",                          1, kAllTypes, kPredicate,        AgainstInfinity<kLt>, "True for integers."},
  {"np.signbit",                           1, kAllTypes, kPredicate,        HasSignBit,           "True for -0."},
  {"np.equal",                             2, kAllTypes, kComparison,       Compare<kEq>,         "`==`."},
  {"np.not_equal",                         2, kAllTypes, kComparison,       Compare<kNe>,         "`!=`."},
  {"np.less",                              2, kAllTypes, kComparison,       Compare<kLt>,         "`<`."},
  {"np.less_equal",                        2, kAllTypes, kComparison,       Compare<kLe>,         "`<=`."},
  {"np.greater",                           2, kAllTypes, kComparison,       Compare<kLt, true>,   "`>`."},
  {"np.greater_equal",                     2, kAllTypes, kComparison,       Compare<kLe, true>,   "`>=`."},
  {"np.logical_and",                       2, kAllTypes, kLogical,          Binary<kAnd>,         "Nonzero is true."},
  {"np.logical_or",                        2, kAllTypes, kLogical,          Binary<kOr>,          "Nonzero is true."},
  {"np.logical_xor",                       2, kAllTypes, kLogical,          Binary<kXor>,         "Nonzero is true."},
  {"np.logical_not",                       1, kAllTypes, kLogical,          Unary<kNot>,          "Nonzero is true."},
  {"np.bitwise_and",                       2, kBitTypes, kCommon,           Binary<kAnd>,         "`&`."},
  {"np.bitwise_or",                        2, kBitTypes, kCommon,           Binary<kOr>,          "`|`."},
  {"np.bitwise_xor",                       2, kBitTypes, kCommon,           Binary<kXor>,         "`^`."},
  {"np.invert np.bitwise_not np.bitwise_invert", 1, kBitTypes, kCommon,     Unary<kNot>,          "`~`."},
  {"np.left_shift np.bitwise_left_shift",  2, kIntegers, kBoolAsInt8,       Binary<kShl>,         "`<<`. A count that is negative or at least the width gives 0."},
  {"np.right_shift np.bitwise_right_shift", 2, kIntegers, kBoolAsInt8,      Binary<kShr>,         "`>>`. A count that is negative or at least the width gives 0, or -1 for a negative value."},
  {"np.bitwise_count",                     1, kIntegers, kBitCount,         BitwiseCount,         "The set bits of the absolute value."},
});
// clang-format on

}  // namespace

std::span<const Ufunc> Ufuncs() { return kUfuncs; }

const Ufunc& FindUfunc(std::string_view name) {
  const auto found = std::ranges::find(
      kUfuncs, name, [](const Ufunc& row) { return row.names.substr(0, row.names.find(' ')); });
  BITLATHE_CHECK(found != kUfuncs.end());
  return *found;
}

}  // namespace bitlathe::frontend
