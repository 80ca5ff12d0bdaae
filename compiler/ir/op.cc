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

  {kCast,          "cast",           1, kAllTypes, kChosen, kElementwise, "The value in another type. Integers wrap. Floats round once, to nearest even. Float to integer truncates, then wraps, as NumPy does on x86-64. Nonzero gives true."},
  {kBitcast,       "bitcast",        1, kNumbers,  kChosen, kElementwise, "The same bits in another type of the same width."},
#define BITLATHE_OP(op, name, arity, types, rule, traits, on_integers, on_floats, meaning) \
  {op, name, arity, types, rule, traits, meaning},
#include "compiler/ir/elementwise_ops.inc"
#undef BITLATHE_OP
  {kSelect,        "select",         3, kAllTypes, kSame,   kElementwise, "The second operand where the first is true, and the third elsewhere."},
  {kMulAdd,        "mul_add",        3, kFloats,   kSame,   kElementwise, "The product of the first two operands plus the third, rounded once. 16-bit floats compute as float32."},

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
  {kScan,          "scan",           1, kNumbers,  kSame,   0, "The elements along an axis, each combined with the result before it."},

  {kTopK,          "top_k",          1, kAllTypes, kChosen, kRoutine, "The int64 positions of the k largest or smallest along the last axis, in order. Ties, -0 with +0 among them, go to the lower position, and NaN is above every number."},
  {kScatter,       "scatter",        3, kNumbers,  kSame,   kRoutine, "The first operand, with each element of the third stored, or combined in order, at the index along an axis that the second gives. An index outside the axis has no effect."},
  {kPositions,     "positions",      1, kBitTypes, kChosen, kRoutine, "Each index of a vector, as many times as its element says. The result's length is fixed: what is beyond it is dropped, and what is missing is 0."},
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
    case kMul: return Infinity(type) & Infinity(type) >> 1;  // The exponent of 1 lacks only the top bit.
    case kMin: return Infinity(type);
    case kMax: return Infinity(type) | SignBit(type);
    default: BITLATHE_UNREACHABLE();
  }
}

}  // namespace bitlathe
