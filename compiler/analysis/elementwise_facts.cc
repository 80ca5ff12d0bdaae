// How known bits and ranges pass through each elementwise operation.
#include <algorithm>
#include <bit>

#include "compiler/analysis/value_facts.h"

namespace bitlathe {
namespace {

using Number = __int128;
using Facts = ValueFacts;

Bits LowBits(int count) { return count >= 64 ? ~Bits{0} : (Bits{1} << count) - 1; }

Facts Refined(DType type, Bits zeros, Bits ones, Number low, Number high) {
  return Both(type, Facts::WithBits(type, zeros, ones), Facts::Between(type, low, high));
}

// Widens a mask of known bits to 64: what is known of a sign bit is known of the bits above it.
Bits ExtendOnes(DType type, Bits ones) { return static_cast<Bits>(IntegerValue(type, ones)); }
Bits ExtendZeros(DType type, Bits zeros) {
  return IsSigned(type) ? ExtendOnes(type, zeros) : zeros | ~AllOnes(type);
}

Facts Truth(bool always, bool never) { return Facts::Between(DType::kBool, always ? 1 : 0, never ? 0 : 1); }

Facts Converted(DType to, DType from, const Facts& a) {
  if (to == DType::kBool) return Truth(!a.Admits(from, 0), a.min == 0 && a.max == 0);
  return Refined(to, ExtendZeros(from, a.known_zeros), ExtendOnes(from, a.known_ones), a.min, a.max);
}

Facts Inverted(DType type, const Facts& a) {
  return Refined(type, a.known_ones, a.known_zeros, ~a.max, ~a.min);
}

// A carry that is the same in the least and the greatest sum of the bits is the same in every sum.
Facts Sum(DType type, const Facts& a, const Facts& b, Bits carry) {
  const Bits least = a.known_ones + b.known_ones + carry;
  const Bits greatest = ~a.known_zeros + ~b.known_zeros + carry;
  const Bits known = (a.known_zeros | a.known_ones) & (b.known_zeros | b.known_ones) & ~(least ^ greatest);
  return Refined(type, ~least & known, least & known, a.min + b.min + carry, a.max + b.max + carry);
}

Facts Difference(DType type, const Facts& a, const Facts& b) { return Sum(type, a, Inverted(type, b), 1); }

Facts Product(DType type, const Facts& a, const Facts& b) {
  const Bits zeros = LowBits(std::countr_one(a.known_zeros) + std::countr_one(b.known_zeros));
  Number greatest = 0;
  if (__builtin_mul_overflow(a.max, b.max, &greatest)) return Facts::WithBits(type, zeros, 0);
  const auto [low, high] = std::minmax({a.min * b.min, a.min * b.max, a.max * b.min, greatest});
  return Refined(type, zeros, 0, low, high);
}

Facts Magnitude(DType type, const Facts& a) {
  if (a.min >= 0) return a;
  return Facts::Between(type, std::max<Number>(0, -a.max), std::max(-a.min, a.max));
}

Facts ShiftedBy(Op op, DType type, const Facts& a, int count) {
  if (count == BitWidth(type)) {
    if (op == Op::kShl || !IsSigned(type)) return Facts::Exactly(type, 0);
    --count;
  }
  if (op == Op::kShl) {
    const Number scale = Number{1} << count;
    return Refined(type, a.known_zeros << count | LowBits(count), a.known_ones << count, a.min * scale,
                   a.max * scale);
  }
  const Number ones = NumberOf(type, a.known_ones) >> count;
  const Number maybe_ones = NumberOf(type, ~a.known_zeros & AllOnes(type)) >> count;
  return Refined(type, ~static_cast<Bits>(maybe_ones), static_cast<Bits>(ones), a.min >> count,
                 a.max >> count);
}

// Takes each possible count in turn. The width stands for every count that is out of range.
Facts Shifted(Op op, DType type, const Facts& a, const Facts& counts) {
  const int width = BitWidth(type);
  std::optional<Facts> facts;
  if (counts.min < 0 || counts.max >= width) facts = ShiftedBy(op, type, a, width);
  for (Number count = std::max<Number>(counts.min, 0); count <= counts.max && count < width; ++count) {
    if (!counts.Admits(type, static_cast<Bits>(count))) continue;
    const Facts one = ShiftedBy(op, type, a, static_cast<int>(count));
    facts = facts ? Either(*facts, one) : one;
  }
  return facts.value_or(Facts::Unknown(type));
}

Facts Quotient(DType type, const Facts& a, const Facts& b) {
  if (b.min < 0) return Facts::Unknown(type);
  if (b.min == 0) return Facts::Between(type, std::min<Number>(a.min, 0), std::max<Number>(a.max, 0));
  const auto floor_div = [](Number x, Number y) { return x < 0 ? ~(~x / y) : x / y; };
  return Facts::Between(type, std::min(floor_div(a.min, b.min), floor_div(a.min, b.max)),
                        std::max(floor_div(a.max, b.min), floor_div(a.max, b.max)));
}

Facts Remainder(DType type, const Facts& a, const Facts& b) {
  const Number high = std::max<Number>(b.max - 1, 0);
  return Facts::Between(type, std::min<Number>(b.min + 1, 0), a.min >= 0 ? std::min(high, a.max) : high);
}

// Reverses the order of the groups of `group` bits.
Facts Reversed(DType type, const Facts& a, int group) {
  const auto reverse = [&](Bits bits) {
    Bits reversed = 0;
    for (int at = 0; at < BitWidth(type); at += group)
      reversed = reversed << group | (bits >> at & LowBits(group));
    return reversed;
  };
  return Facts::WithBits(type, reverse(a.known_zeros), reverse(a.known_ones));
}

Facts Equal(const Facts& a, const Facts& b) {
  const bool bits_differ = ((a.known_ones & b.known_zeros) | (a.known_zeros & b.known_ones)) != 0;
  return Truth(a.min == b.max && a.max == b.min, bits_differ || a.max < b.min || b.max < a.min);
}

// Clearing bits never raises a number that is not negative.
Facts Masked(DType type, const Facts& a, const Facts& b) {
  Facts facts = Facts::WithBits(type, a.known_zeros | b.known_zeros, a.known_ones & b.known_ones);
  if (a.min >= 0) facts = Both(type, facts, Facts::Between(type, 0, a.max));
  if (b.min >= 0) facts = Both(type, facts, Facts::Between(type, 0, b.max));
  return facts;
}

}  // namespace

ValueFacts ElementwiseFacts(Op op, DType result_type, DType operand_type,
                            std::span<const ValueFacts> operands) {
  if (IsFloat(result_type) || IsFloat(operand_type)) return Facts::Unknown(result_type);
  const DType type = operand_type;
  const Facts& a = operands.front();
  const Facts& b = operands.back();
  const Bits maybe_ones = ~a.known_zeros & AllOnes(type);
  const int width = BitWidth(type);
  switch (op) {
    case Op::kCast:
    case Op::kBitcast: return Converted(result_type, type, a);
    case Op::kNot: return Inverted(type, a);
    case Op::kNeg: return Difference(type, Facts::Exactly(type, 0), a);
    case Op::kAbs: return Magnitude(type, a);
    case Op::kPopcount: return Facts::Between(type, std::popcount(a.known_ones), std::popcount(maybe_ones));
    case Op::kLeadingZeros:
      return Facts::Between(type, width - std::bit_width(maybe_ones), width - std::bit_width(a.known_ones));
    case Op::kTrailingZeros:
      return Facts::Between(type, std::countr_one(a.known_zeros),
                            std::min(width, std::countr_zero(a.known_ones)));
    case Op::kReverseBits: return Reversed(type, a, 1);
    case Op::kByteSwap: return Reversed(type, a, 8);
    case Op::kAnd: return Masked(type, a, b);
    case Op::kOr: return Facts::WithBits(type, a.known_zeros & b.known_zeros, a.known_ones | b.known_ones);
    case Op::kXor:
      return Facts::WithBits(type, (a.known_zeros & b.known_zeros) | (a.known_ones & b.known_ones),
                             (a.known_zeros & b.known_ones) | (a.known_ones & b.known_zeros));
    case Op::kShl:
    case Op::kShr: return Shifted(op, type, a, b);
    case Op::kAdd: return Sum(type, a, b, 0);
    case Op::kSub: return Difference(type, a, b);
    case Op::kMul: return Product(type, a, b);
    case Op::kFloorDiv: return Quotient(type, a, b);
    case Op::kMod: return Remainder(type, a, b);
    case Op::kMin:
      return Both(type, Either(a, b), Facts::Between(type, std::min(a.min, b.min), std::min(a.max, b.max)));
    case Op::kMax:
      return Both(type, Either(a, b), Facts::Between(type, std::max(a.min, b.min), std::max(a.max, b.max)));
    case Op::kEq: return Equal(a, b);
    case Op::kNe: return Inverted(DType::kBool, Equal(a, b));
    case Op::kLt: return Truth(a.max < b.min, a.min >= b.max);
    case Op::kLe: return Truth(a.max <= b.min, a.min > b.max);
    case Op::kSelect: return a.min == a.max ? operands[a.min == 1 ? 1 : 2] : Either(operands[1], operands[2]);
    default: return Facts::Unknown(result_type);
  }
}

}  // namespace bitlathe
