#include "compiler/eval/evaluate.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "compiler/base/half_floats.h"

namespace bitlathe {
namespace {

using enum DType;
using enum Op;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();

Bits Of(double value) { return std::bit_cast<Bits>(value); }
Bits Cast(DType from, DType to, Bits bits) { return Evaluate(kCast, to, from, std::vector{bits}); }
Bits OnBits(Op op, DType type, const std::vector<Bits>& operands) {
  return Evaluate(op, type, type, operands);
}
Bits OnDoubles(Op op, double a, double b) { return OnBits(op, kFloat64, {Of(a), Of(b)}); }

int64_t OnIntegers(Op op, DType type, std::vector<int64_t> numbers) {
  return IntegerValue(type, OnBits(op, type, {numbers.begin(), numbers.end()}));
}

TEST(Evaluate, ShiftsOutOfRangeLeaveTheFill) {
  EXPECT_EQ(OnIntegers(kShl, kInt8, {1, 7}), -128);
  EXPECT_EQ(OnIntegers(kShl, kUint32, {1, 32}), 0);
  EXPECT_EQ(OnIntegers(kShl, kInt64, {1, -1}), 0);
  EXPECT_EQ(OnIntegers(kShr, kUint64, {-1, 64}), 0);
  EXPECT_EQ(OnIntegers(kShr, kInt16, {-5, 16}), -1);
  EXPECT_EQ(OnIntegers(kShr, kInt16, {-5, -1}), -1);
  EXPECT_EQ(OnIntegers(kShr, kInt16, {5, -1}), 0);
}

TEST(Evaluate, IntegerDivisionRoundsDownAndNeverTraps) {
  EXPECT_EQ(OnIntegers(kFloorDiv, kInt32, {-7, 2}), -4);
  EXPECT_EQ(OnIntegers(kMod, kInt32, {-7, 2}), 1);
  EXPECT_EQ(OnIntegers(kMod, kInt32, {7, -2}), -1);
  EXPECT_EQ(OnIntegers(kFloorDiv, kUint8, {7, 0}), 0);
  EXPECT_EQ(OnIntegers(kMod, kInt8, {7, 0}), 0);
  EXPECT_EQ(OnIntegers(kFloorDiv, kInt64, {kLeast, -1}), kLeast);
  EXPECT_EQ(OnIntegers(kMod, kInt64, {kLeast, -1}), 0);
}

TEST(Evaluate, CountsBitsAtTheTypesOwnWidth) {
  EXPECT_EQ(OnIntegers(kPopcount, kInt8, {-1}), 8);
  EXPECT_EQ(OnIntegers(kLeadingZeros, kUint16, {1}), 15);
  EXPECT_EQ(OnIntegers(kTrailingZeros, kInt32, {0}), 32);
  EXPECT_EQ(OnIntegers(kReverseBits, kUint16, {0x0103}), 0xC080);
  EXPECT_EQ(OnIntegers(kByteSwap, kUint32, {0x01020304}), 0x04030201);
  EXPECT_EQ(OnIntegers(kAbs, kInt8, {-128}), -128);
}

TEST(Evaluate, FloatToIntegerTruncatesThenWraps) {
  EXPECT_EQ(Cast(kFloat64, kUint8, Of(255.9)), 255);
  EXPECT_EQ(Cast(kFloat64, kUint8, Of(-0.9)), 0);
  EXPECT_EQ(Cast(kFloat64, kInt8, Of(-1.9)), 0xFF);
  EXPECT_EQ(Cast(kFloat64, kInt64, Of(0x1p63)), Bits{1} << 63);
  EXPECT_EQ(Cast(kFloat64, kUint8, Of(-3.0)), 253);
  EXPECT_EQ(Cast(kFloat64, kUint64, Of(0x1p63)), Bits{1} << 63);
  EXPECT_EQ(Cast(kFloat64, kInt32, Of(-kInfinity)), 0x8000'0000);
  EXPECT_EQ(Cast(kFloat64, kInt32, Of(kNan)), 0x8000'0000);
  EXPECT_EQ(Cast(kFloat64, kBool, Of(kNan)), 1);
  EXPECT_EQ(Cast(kFloat64, kBool, Of(-0.0)), 0);
}

TEST(Evaluate, Float16RoundsEachMidpointToEvenAndOnlyOnce) {
  for (uint16_t bits = 0; bits < 0x7C00; ++bits) {
    const double value = FromFloat16(bits);
    ASSERT_EQ(value,
              bits < 0x400 ? std::ldexp(bits, -24) : std::ldexp(0x400 | (bits & 0x3FF), (bits >> 10) - 25));
    const double midpoint = (value + (bits == 0x7BFF ? 65536 : FromFloat16(bits + 1))) / 2;
    ASSERT_EQ(Cast(kFloat64, kFloat16, Of(-value)), bits | 0x8000);
    ASSERT_EQ(Cast(kFloat64, kFloat16, Of(midpoint) - 1), bits);
    ASSERT_EQ(Cast(kFloat64, kFloat16, Of(midpoint)), bits + (bits & 1));
    ASSERT_EQ(Cast(kFloat64, kFloat16, Of(midpoint) + 1), bits + 1);
  }
}

TEST(Evaluate, Bfloat16RoundsOnce) {
  EXPECT_EQ(Cast(kFloat32, kBfloat16, 0x3F80'8000), 0x3F80);
  EXPECT_EQ(Cast(kFloat32, kBfloat16, 0x3F80'8001), 0x3F81);
  EXPECT_EQ(Cast(kFloat64, kBfloat16, Of(1 + 0x1p-8 + 0x1p-40)), 0x3F81);
  EXPECT_GT(Cast(kFloat32, kBfloat16, 0x7F80'0001), 0x7F80) << "a NaN stays one";
}

TEST(Evaluate, HalfFloatsRoundAfterEachOperation) {
  EXPECT_EQ(OnBits(kAdd, kFloat16, {ToFloat16(2048), ToFloat16(1)}), ToFloat16(2048));
  EXPECT_EQ(OnBits(kMul, kFloat16, {ToFloat16(256), ToFloat16(256)}), 0x7C00);
  EXPECT_EQ(OnBits(kAdd, kBfloat16, {ToBfloat16(256), ToBfloat16(3)}), ToBfloat16(260));
}

TEST(Evaluate, SignChangesAndSelectsKeepASignallingNan) {
  EXPECT_EQ(OnBits(kNeg, kFloat16, {0x7C01}), 0xFC01);
  EXPECT_EQ(OnBits(kAbs, kFloat32, {0xFF80'0001}), 0x7F80'0001);
  EXPECT_EQ(OnBits(kSelect, kBfloat16, {1, 0x7F81, 0}), 0x7F81);
  EXPECT_EQ(Cast(kFloat16, kFloat16, 0x7C01), 0x7C01);
}

TEST(Evaluate, MinimumAndMaximumOrderZerosAndPropagateNan) {
  for (const double zero : {0.0, -0.0}) {
    EXPECT_EQ(OnDoubles(kMin, zero, -zero), Of(-0.0));
    EXPECT_EQ(OnDoubles(kMax, zero, -zero), Of(0.0));
  }
  for (const Op op : {kMin, kMax}) {
    EXPECT_EQ(OnDoubles(op, kNan, 1), Of(kNan));
    EXPECT_EQ(OnDoubles(op, 1, kNan), Of(kNan));
  }
}

TEST(Evaluate, FloatDivmodFollowsNumPy) {
  EXPECT_EQ(OnDoubles(kFloorDiv, 1, 0.1), Of(9));
  EXPECT_EQ(OnDoubles(kFloorDiv, -1, kInfinity), Of(-1));
  EXPECT_EQ(OnDoubles(kFloorDiv, 0, -3), Of(-0.0));
  EXPECT_EQ(OnDoubles(kFloorDiv, 1, 0), Of(kInfinity));
  EXPECT_EQ(OnDoubles(kMod, -7.5, 2), Of(0.5));
  EXPECT_EQ(OnDoubles(kMod, 4, -2), Of(-0.0));
  EXPECT_EQ(OnDoubles(kMod, -1, kInfinity), Of(kInfinity));
}

TEST(Evaluate, AnyNonzeroBoolIsTrue) {
  EXPECT_EQ(OnBits(kAnd, kBool, {2, 1}), 1);
  EXPECT_EQ(OnBits(kXor, kBool, {2, 1}), 0);
  EXPECT_EQ(OnBits(kNot, kBool, {2}), 0);
  EXPECT_EQ(Cast(kBool, kInt32, 200), 1);
}

}  // namespace
}  // namespace bitlathe
