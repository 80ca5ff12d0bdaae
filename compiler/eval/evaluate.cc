#include "compiler/eval/evaluate.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstring>
#include <limits>

#include "compiler/eval/element_loops.h"

namespace bitlathe {
namespace {

using enum Op;

template <typename T>
constexpr int kWidth = 8 * sizeof(T);

template <typename T>
struct DivMod {
  T quotient;
  T remainder;
};

template <std::integral T>
DivMod<T> FloorDivMod(T a, T b) {
  if (b == 0) return {0, 0};
  if (std::is_signed_v<T> && b == static_cast<T>(-1)) return {static_cast<T>(0 - static_cast<Bits>(a)), 0};
  const auto quotient = static_cast<T>(a / b);
  const auto remainder = static_cast<T>(a % b);
  if (remainder == 0 || (remainder < 0) == (b < 0)) return {quotient, remainder};
  return {static_cast<T>(quotient - 1), static_cast<T>(remainder + b)};
}

// The remainder is exact. The quotient follows from it, and is a whole number up to rounding.
template <std::floating_point T>
DivMod<T> FloorDivMod(T a, T b) {
  T remainder = std::fmod(a, b);
  if (b == 0) return {a / b, remainder};
  T quotient = (a - remainder) / b;
  if (remainder == 0) {
    remainder = std::copysign(T{0}, b);
  } else if ((remainder < 0) != (b < 0)) {
    remainder += b;
    quotient -= 1;
  }
  if (quotient == 0) return {std::copysign(T{0}, a / b), remainder};
  const T whole = std::floor(quotient);
  return {quotient - whole > T{0.5} ? whole + 1 : whole, remainder};
}

template <typename T>
T Minimum(T a, T b) {
  if constexpr (std::floating_point<T>) {
    if (std::isnan(b) || (a == b && std::signbit(b))) return b;
  }
  return b < a ? b : a;
}

template <typename T>
T Maximum(T a, T b) {
  if constexpr (std::floating_point<T>) {
    if (std::isnan(b) || (a == b && !std::signbit(b))) return b;
  }
  return b > a ? b : a;
}

template <std::integral T>
T ShiftRight(T value, T count) {
  if (static_cast<Bits>(count) < kWidth<T>) return static_cast<T>(value >> count);
  return value < 0 ? -1 : 0;
}

template <std::unsigned_integral U>
U SwapBytes(U value) {
  return static_cast<U>(__builtin_bswap64(value) >> (64 - kWidth<U>));
}

template <std::unsigned_integral U>
U ReverseBits(U value) {
  const auto exchange = [](U bits, Bits low, int distance) {
    return static_cast<U>((bits & low) << distance | (bits >> distance & low));
  };
  value = exchange(value, 0x5555'5555'5555'5555, 1);
  value = exchange(value, 0x3333'3333'3333'3333, 2);
  return SwapBytes(exchange(value, 0x0F0F'0F0F'0F0F'0F0F, 4));
}

template <std::integral T, std::floating_point F>
T Saturate(F value) {
  using Limits = std::numeric_limits<T>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<F>(Limits::min())) return Limits::min();
  return value >= static_cast<F>(Limits::max()) ? Limits::max() : static_cast<T>(value);
}

template <typename U>
void Select(const std::byte* const* operands, std::byte* result, int64_t count) {
  const std::byte* condition = operands[0];
  const std::byte* if_true = operands[1];
  const std::byte* if_false = operands[2];
  for (int64_t i = 0; i < count; ++i) {
    const auto a = LoadElement<U>(if_true, i);
    const auto b = LoadElement<U>(if_false, i);
    StoreElement<U>(result, i, LoadElement<Bool>(condition, i) ? a : b);
  }
}

// Baseline x86 vectorises a shift only if all the lanes have one count, which they usually do.
template <typename T, typename Shift>
ArrayFunction ShiftLoop(Shift /*shift*/) {
  return [](const std::byte* const* operands, std::byte* result, int64_t count) {
    const std::byte* values = operands[0];
    const std::byte* counts = operands[1];
    if (count < 2 || std::memcmp(counts, counts + sizeof(T), (count - 1) * sizeof(T)) != 0) {
      Loop<T>(Shift{})(operands, result, count);
      return;
    }
    const T by = LoadElement<T>(counts, 0);
    for (int64_t i = 0; i < count; ++i) StoreElement<T>(result, i, Shift{}(LoadElement<T>(values, i), by));
  };
}

ArrayFunction BoolFunction(Op op) {
  switch (op) {
    case kNot: return Loop<Bool>([](bool a) { return !a; });
    case kAnd: return Loop<Bool>([](bool a, bool b) { return a && b; });
    case kOr: return Loop<Bool>([](bool a, bool b) { return a || b; });
    case kXor: return Loop<Bool>([](bool a, bool b) { return a != b; });
    case kSelect: return Select<Bool>;
    default: BITLATHE_UNREACHABLE();
  }
}

// Operations that do not care about the sign, so that one loop serves two types.
template <std::unsigned_integral U>
ArrayFunction BitFunction(Op op) {
  switch (op) {
    case kBitcast: return Loop<U>([](U a) { return a; });
    case kNot: return Loop<U>([](U a) { return ~a; });
    case kNeg: return Loop<U>([](U a) { return 0 - a; });
    case kPopcount: return Loop<U>([](U a) { return std::popcount(a); });
    case kLeadingZeros: return Loop<U>([](U a) { return std::countl_zero(a); });
    case kTrailingZeros: return Loop<U>([](U a) { return std::countr_zero(a); });
    case kReverseBits: return Loop<U>([](U a) { return ReverseBits(a); });
    case kByteSwap: return Loop<U>([](U a) { return SwapBytes(a); });
    case kAnd: return Loop<U>([](U a, U b) { return a & b; });
    case kOr: return Loop<U>([](U a, U b) { return a | b; });
    case kXor: return Loop<U>([](U a, U b) { return a ^ b; });
    case kShl: return ShiftLoop<U>([](U a, U b) { return b < kWidth<U> ? a << b : 0; });
    case kAdd: return Loop<U>([](U a, U b) { return a + b; });
    case kSub: return Loop<U>([](U a, U b) { return a - b; });
    case kMul: return Loop<U>([](U a, U b) { return Bits{a} * b; });
    case kEq: return Loop<U, Bool>([](U a, U b) { return a == b; });
    case kNe: return Loop<U, Bool>([](U a, U b) { return a != b; });
    case kSelect: return Select<U>;
    default: BITLATHE_UNREACHABLE();
  }
}

template <std::integral T>
ArrayFunction IntegerFunction(Op op) {
  using U = std::make_unsigned_t<T>;
  switch (op) {
    case kAbs: return Loop<T>([](T a) { return a < 0 ? 0 - static_cast<U>(a) : static_cast<U>(a); });
    case kShr: return ShiftLoop<T>([](T a, T b) { return ShiftRight(a, b); });
    case kFloorDiv: return Loop<T>([](T a, T b) { return FloorDivMod(a, b).quotient; });
    case kMod: return Loop<T>([](T a, T b) { return FloorDivMod(a, b).remainder; });
    case kMin: return Loop<T>([](T a, T b) { return Minimum(a, b); });
    case kMax: return Loop<T>([](T a, T b) { return Maximum(a, b); });
    case kLt: return Loop<T, Bool>([](T a, T b) { return a < b; });
    case kLe: return Loop<T, Bool>([](T a, T b) { return a <= b; });
    default: return BitFunction<U>(op);
  }
}

template <typename T>
ArrayFunction FloatFunction(Op op) {
  using F = decltype(LoadElement<T>(nullptr, 0));
  using U =
      std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;
  constexpr U kSign = U{1} << (kWidth<U> - 1);
  switch (op) {
    case kNeg: return Loop<U>([](U a) { return a ^ kSign; });
    case kAbs: return Loop<U>([](U a) { return a & ~kSign; });
    case kFloor: return Loop<T>([](F a) { return std::floor(a); });
    case kCeil: return Loop<T>([](F a) { return std::ceil(a); });
    case kTrunc: return Loop<T>([](F a) { return std::trunc(a); });
    case kRint: return Loop<T>([](F a) { return std::rint(a); });
    case kSqrt: return Loop<T>([](F a) { return std::sqrt(a); });
    case kAdd: return Loop<T>([](F a, F b) { return a + b; });
    case kSub: return Loop<T>([](F a, F b) { return a - b; });
    case kMul: return Loop<T>([](F a, F b) { return a * b; });
    case kDiv: return Loop<T>([](F a, F b) { return a / b; });
    case kFloorDiv: return Loop<T>([](F a, F b) { return FloorDivMod(a, b).quotient; });
    case kMod: return Loop<T>([](F a, F b) { return FloorDivMod(a, b).remainder; });
    case kPow: return Loop<T>([](F a, F b) { return std::pow(a, b); });
    case kMin: return Loop<T>([](F a, F b) { return Minimum(a, b); });
    case kMax: return Loop<T>([](F a, F b) { return Maximum(a, b); });
    case kEq: return Loop<T, Bool>([](F a, F b) { return a == b; });
    case kNe: return Loop<T, Bool>([](F a, F b) { return a != b; });
    case kLt: return Loop<T, Bool>([](F a, F b) { return a < b; });
    case kLe: return Loop<T, Bool>([](F a, F b) { return a <= b; });
    case kBitcast:
    case kSelect: return BitFunction<U>(op);
    default: BITLATHE_UNREACHABLE();
  }
}

template <typename From, typename To>
ArrayFunction CastFunction() {
  using Value = decltype(LoadElement<From>(nullptr, 0));
  if constexpr (std::integral<To> && std::floating_point<Value>) {
    return Loop<From, To>([](Value a) { return Saturate<To>(a); });
  } else if constexpr (std::signed_integral<To>) {
    return CastFunction<From, std::make_unsigned_t<To>>();
  } else {
    return Loop<From, To>([](Value a) { return a; });
  }
}

}  // namespace

ArrayFunction ArrayFunctionFor(Op op, DType result_type, DType operand_type) {
  if (op == kCast && result_type == operand_type && IsFloat(result_type))
    op = kBitcast;  // Keeps a NaN's bits.
  return WithElementType(operand_type, [&]<typename T>(T) {
    if (op == kCast)
      return WithElementType(result_type, []<typename To>(To) { return CastFunction<T, To>(); });
    if constexpr (std::is_same_v<T, Bool>) {
      return BoolFunction(op);
    } else if constexpr (std::integral<T>) {
      return IntegerFunction<T>(op);
    } else {
      return FloatFunction<T>(op);
    }
  });
}

Bits Evaluate(Op op, DType result_type, DType operand_type, std::span<const Bits> operands) {
  BITLATHE_CHECK(IsElementwise(op) && operands.size() == Info(op).arity);
  std::array<const std::byte*, 3> arrays{};
  std::ranges::transform(operands, arrays.begin(),
                         [](const Bits& bits) { return reinterpret_cast<const std::byte*>(&bits); });
  Bits result = 0;
  ArrayFunctionFor(op, result_type, operand_type)(arrays.data(), reinterpret_cast<std::byte*>(&result), 1);
  return result;
}

}  // namespace bitlathe
