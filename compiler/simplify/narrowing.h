// When an integer operation may be done in a narrower type.
#pragma once

#include "compiler/ir/op.h"

namespace bitlathe {

// What an operation needs of an operand, to give the low bits of its wide result in a narrower type.
enum class Need : uint8_t {
  kLowBits,
  kValue,    // The operand must fit in the narrower type.
  kOwnType,  // The operation is not narrowed.
};

// A select's condition is not an operand in this sense.
constexpr Need NeedOf(Op op, int operand) {
  switch (op) {
    case Op::kNot:
    case Op::kNeg:
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
    case Op::kAdd:
    case Op::kSub:
    case Op::kMul:
    case Op::kSelect:
    case Op::kReduce:  // Only a sum.
    case Op::kView:
    case Op::kReshape:
    case Op::kConcat: return Need::kLowBits;
    case Op::kShl: return operand == 0 ? Need::kLowBits : Need::kValue;
    case Op::kAbs:
    case Op::kShr:
    case Op::kFloorDiv:
    case Op::kMod:
    case Op::kMin:
    case Op::kMax:
    case Op::kEq:
    case Op::kNe:
    case Op::kLt:
    case Op::kLe: return Need::kValue;
    default: return Need::kOwnType;
  }
}

}  // namespace bitlathe
