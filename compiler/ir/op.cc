#include "compiler/ir/op.h"

#include <algorithm>
#include <array>

#include "compiler/base/status.h"

namespace bitlathe {
namespace {

using enum Op;
using enum TypeRule;

constexpr unsigned kSymmetric = kElementwise | kCommutative;
constexpr unsigned kMonoid = kSymmetric | kAssociative;

// clang-format off
constexpr auto kOps = std::to_array<OpInfo>({
  {kInput,         "input",          0, kAllTypes, kChosen, 0,            "An argument of the request."},
  {kConstant,      "constant",       0, kAllTypes, kChosen, 0,            "A tensor that is part of the program."},
  {kIota,          "iota",           0, kIntegers, kChosen, 0,            "0, 1, 2 and so on along one axis, wrapping."},

  {kCast,          "cast",           1, kAllTypes, kChosen, kElementwise, "The value in another type. Integers wrap. Floats round to nearest even, to bfloat16 by way of float32. Float to integer truncates and saturates, and NaN gives 0. Nonzero gives true."},
  {kBitcast,       "bitcast",        1, kNumbers,  kChosen, kElementwise, "The same bits in another type of the same width."},
  {kNot,           "not",            1, kBitTypes, kSame,   kElementwise, "Every bit inverted."},
  {kNeg,           "neg",            1, kNumbers,  kSame,   kElementwise, "Negation. Integers wrap; a float's sign bit is inverted."},
  {kAbs,           "abs",            1, kNumbers,  kSame,   kElementwise, "Magnitude. The least signed integer is its own; a float's sign bit is cleared."},
  {kPopcount,      "popcount",       1, kIntegers, kSame,   kElementwise, "The number of set bits."},
  {kLeadingZeros,  "leading_zeros",  1, kIntegers, kSame,   kElementwise, "Clear bits above the highest set bit; the width for 0."},
  {kTrailingZeros, "trailing_zeros", 1, kIntegers, kSame,   kElementwise, "Clear bits below the lowest set bit; the width for 0."},
  {kReverseBits,   "reverse_bits",   1, kIntegers, kSame,   kElementwise, "The bits in reverse order."},
  {kByteSwap,      "byteswap",       1, kIntegers, kSame,   kElementwise, "The bytes in reverse order."},
  {kFloor,         "floor",          1, kFloats,   kSame,   kElementwise, "Rounds down."},
  {kCeil,          "ceil",           1, kFloats,   kSame,   kElementwise, "Rounds up."},
  {kTrunc,         "trunc",          1, kFloats,   kSame,   kElementwise, "Rounds towards zero."},
  {kRint,          "rint",           1, kFloats,   kSame,   kElementwise, "Rounds to nearest, ties to even."},
  {kSqrt,          "sqrt",           1, kFloats,   kSame,   kElementwise, "The correctly rounded square root."},
  {kAnd,           "and",            2, kBitTypes, kSame,   kMonoid,      "Bitwise and."},
  {kOr,            "or",             2, kBitTypes, kSame,   kMonoid,      "Bitwise or."},
  {kXor,           "xor",            2, kBitTypes, kSame,   kMonoid,      "Bitwise exclusive or."},
  {kShl,           "shl",            2, kIntegers, kSame,   kElementwise, "Left shift. A count that is negative or at least the width gives 0."},
  {kShr,           "shr",            2, kIntegers, kSame,   kElementwise, "Right shift, filling with the sign of a signed value. A count that is negative or at least the width leaves only the fill."},
  {kAdd,           "add",            2, kNumbers,  kSame,   kMonoid,      "Sum. Integers wrap."},
  {kSub,           "sub",            2, kNumbers,  kSame,   kElementwise, "Difference. Integers wrap."},
  {kMul,           "mul",            2, kNumbers,  kSame,   kMonoid,      "Product. Integers wrap."},
  {kDiv,           "div",            2, kFloats,   kSame,   kElementwise, "IEEE division."},
  {kFloorDiv,      "floor_div",      2, kNumbers,  kSame,   kElementwise, "The quotient, rounded down. An integer over 0 gives 0, and the least integer over -1 gives itself. Floats follow NumPy's divmod."},
  {kMod,           "mod",            2, kNumbers,  kSame,   kElementwise, "The remainder of floor_div, with the divisor's sign. An integer modulo 0 gives 0."},
  {kPow,           "pow",            2, kFloats,   kSame,   kElementwise, "The C library's pow or powf."},
  {kMin,           "min",            2, kNumbers,  kSame,   kMonoid,      "The lesser. NaN propagates, and -0 is below +0."},
  {kMax,           "max",            2, kNumbers,  kSame,   kMonoid,      "The greater. NaN propagates, and -0 is below +0."},
  {kEq,            "eq",             2, kNumbers,  kBool,   kSymmetric,   "Equal; false for NaN."},
  {kNe,            "ne",             2, kNumbers,  kBool,   kSymmetric,   "Not equal; true for NaN."},
  {kLt,            "lt",             2, kNumbers,  kBool,   kElementwise, "Less; false for NaN."},
  {kLe,            "le",             2, kNumbers,  kBool,   kElementwise, "Less or equal; false for NaN."},
  {kSelect,        "select",         3, kAllTypes, kSame,   kElementwise, "The second operand where the first is true, and the third elsewhere."},

  {kView,          "view",           1,         kAllTypes, kSame,   0, "Slices, flips, permutes and broadcasts axes."},
  {kReshape,       "reshape",        1,         kAllTypes, kSame,   0, "The same row-major elements in another shape."},
  {kReinterpret,   "reinterpret",    1,         kNumbers,  kChosen, 0, "The same row-major, little-endian bytes as elements of another width."},
  {kPackBits,      "pack_bits",      1,         kBools,    kChosen, 0, "A last axis of 8 bools as one uint8, the first in the lowest bit."},
  {kConcat,        "concat",         kVariadic, kAllTypes, kSame,   0, "The operands joined along an axis."},
  {kUpdate,        "update",         2,         kAllTypes, kSame,   0, "The first operand with the second written over a strided window."},
  {kDynamicSlice,  "dynamic_slice",  kVariadic, kAllTypes, kSame,   0, "A window at run-time starts, each clamped so that the window fits."},
  {kDynamicUpdate, "dynamic_update", kVariadic, kAllTypes, kSame,   0, "The first operand with the second written at run-time starts, clamped the same way."},
  {kGather,        "gather",         2,         kAllTypes, kSame,   0, "Elements picked along an axis by indices, each clamped to the axis."},

  {kRequire,       "require",        1, kIntegers, kSame,   0, "Its operand. The request fails if an element that it needs is outside a range."},
  {kReduce,        "reduce",         1, kAllTypes, kSame,   0, "The elements along some axes, combined one by one in row-major order."},
  {kScan,          "scan",           1, kNumbers,  kSame,   0, "The running sum along an axis, from the first element on."},
  {kTopK,          "top_k",          1, kAllTypes, kChosen, 0, "The int64 positions of the k largest or smallest along the last axis, in order. Ties, -0 with +0 among them, go to the lower position, and NaN is above every number."},
});
// clang-format on

static_assert(std::ranges::all_of(kOps,
                                  [](const OpInfo& row) { return &row == &kOps[static_cast<int>(row.op)]; }),
              "the rows follow the order of enum Op");

Bits Infinity(DType type) {
  switch (type) {
    case DType::kFloat16: return 0x7C00;
    case DType::kBfloat16: return 0x7F80;
    case DType::kFloat32: return 0x7F80'0000;
    default: return 0x7FF0'0000'0000'0000;
  }
}

}  // namespace

std::span<const OpInfo> AllOps() { return kOps; }

const OpInfo& Info(Op op) { return kOps[static_cast<int>(op)]; }

std::optional<Bits> RightIdentity(Op op, DType type) {
  if (IsFloat(type)) return std::nullopt;  // Arithmetic may change a NaN's bits.
  switch (op) {
    case kOr:
    case kXor:
    case kShl:
    case kShr:
    case kAdd:
    case kSub: return 0;
    case kMul:
    case kFloorDiv: return 1;
    case kAnd: return AllOnes(type);
    case kMin: return IsSigned(type) ? SignBit(type) - 1 : AllOnes(type);
    case kMax: return IsSigned(type) ? SignBit(type) : 0;
    default: return std::nullopt;
  }
}

Bits ReductionStart(Op combine, DType type) {
  if (const std::optional<Bits> identity = RightIdentity(combine, type)) return *identity;
  switch (combine) {
    case kAdd: return 0;
    case kMin: return Infinity(type);
    case kMax: return Infinity(type) | SignBit(type);
    default: BITLATHE_UNREACHABLE();
  }
}

}  // namespace bitlathe
