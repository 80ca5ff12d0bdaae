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

template <std::floating_point T>
T Minimum(T a, T b) {
  return std::isnan(b) || b < a || (a == b && std::signbit(b)) ? b : a;
}

template <std::floating_point T>
T Maximum(T a, T b) {
  return std::isnan(b) || b > a || (a == b && !std::signbit(b)) ? b : a;
}

template <std::integral T>
auto Raw(T value) {
  return static_cast<std::make_unsigned_t<T>>(value);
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

// What x86's instruction gives: the least integer for NaN and for a value that does not fit.
template <std::signed_integral T, std::floating_point F>
T TruncateOrLeast(F value) {
  constexpr T kLeast = std::numeric_limits<T>::min();
  return std::fabs(value) < -static_cast<F>(kLeast) ? static_cast<T>(value) : kLeast;
}

// As C compilers build each conversion from that instruction, and so as NumPy on x86-64.
template <std::integral T, std::floating_point F>
T FloatToInteger(F value) {
  if constexpr (std::is_same_v<T, uint64_t>) {
    constexpr F kHalf = 0x1p63;
    if (value >= kHalf) return static_cast<T>(TruncateOrLeast<int64_t>(value - kHalf)) ^ T { 1 } << 63;
  }
  constexpr bool kFitsInt32 = sizeof(T) < 4 || std::is_same_v<T, int32_t>;
  return static_cast<T>(TruncateOrLeast<std::conditional_t<kFitsInt32, int32_t, int64_t>>(value));
}

// Truncates, and sets the last bit if that lost anything. Rounding this again is rounding once.
template <typename T>
float RoundToOddFloat(T value) {
  if constexpr (std::integral<T> && sizeof(T) == 8) {
    constexpr T kBelowDouble = 0x7FF;  // The bits that a double may have no room for.
    const bool is_long = std::fabs(static_cast<double>(value)) >= 0x1p53;
    if (is_long) value = (value | ((value & kBelowDouble) + kBelowDouble)) & ~kBelowDouble;
  }
  const auto exact = static_cast<double>(value);
  const auto nearest = static_cast<float>(exact);
  if (nearest == exact || std::isnan(exact)) return nearest;
  const uint32_t overshot = std::fabs(nearest) > std::fabs(exact) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - overshot) | 1);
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

template <typename T>
void MulAdd(const std::byte* const* operands, std::byte* result, int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    StoreElement<T>(result, i,
                    std::fma(LoadElement<T>(operands[0], i), LoadElement<T>(operands[1], i),
                             LoadElement<T>(operands[2], i)));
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

constexpr int kNever = 0;

// The loop of one row of elementwise_ops.inc, over elements stored as `T`.
template <typename T, Op kOp, int kArity, TypeRule kRule, typename Formula>
ArrayFunction FormulaLoop(Formula formula) {
  using V = decltype(LoadElement<T>(nullptr, 0));
  using Result = std::conditional_t<kRule == TypeRule::kBool, Bool, T>;
  if constexpr (kOp == kShl || kOp == kShr) {
    return ShiftLoop<T>(formula);
  } else if constexpr (kArity == 1) {
    return Loop<T, Result>([](V a) { return Formula{}(a, a); });
  } else {
    return Loop<T, Result>(formula);
  }
}

template <typename T>
ArrayFunction FormulaFunction(Op op) {
  using Value = decltype(LoadElement<T>(nullptr, 0));
  constexpr TypeSet kNumberKind = std::floating_point<Value> ? kFloats : kIntegers;
  constexpr TypeSet kKind = std::is_same_v<T, Bool> ? kBools : kNumberKind;
  switch (op) {
#define BITLATHE_OP(op, name, arity, types, rule, traits, on_integers, on_floats, meaning)         \
  case op:                                                                                         \
    if constexpr (((types) & kKind) != 0) {                                                        \
      return FormulaLoop<T, op, arity, TypeRule::rule>([]<typename V>(V a, [[maybe_unused]] V b) { \
        if constexpr (std::floating_point<V>) {                                                    \
          return on_floats;                                                                        \
        } else {                                                                                   \
          return on_integers;                                                                      \
        }                                                                                          \
      });                                                                                          \
    }                                                                                              \
    break;
#include "compiler/ir/elementwise_ops.inc"
#undef BITLATHE_OP
    default: break;
  }
  BITLATHE_UNREACHABLE();
}

// What only moves bits, or a sign, works on the stored bits, so that a NaN keeps its payload.
template <typename T>
ArrayFunction FunctionOn(Op op) {
  using Wide = std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>;
  using U = std::conditional_t<sizeof(T) == 1, uint8_t, std::conditional_t<sizeof(T) == 2, uint16_t, Wide>>;
  if (op == kSelect) return std::is_same_v<T, Bool> ? Select<Bool> : Select<U>;
  if (op == kBitcast) return Loop<U>([](U a) { return a; });
  if constexpr (std::floating_point<decltype(LoadElement<T>(nullptr, 0))>) {
    if (op == kMulAdd) return MulAdd<T>;
  }
  if constexpr (std::is_same_v<T, Float16> || std::is_same_v<T, Bfloat16>) {
    if (op == kNeg) return Loop<U>([](U a) { return a ^ 0x8000; });
    if (op == kAbs) return Loop<U>([](U a) { return a & 0x7FFF; });
  }
  return FormulaFunction<T>(op);
}

template <typename From, typename To>
ArrayFunction CastFunction() {
  using Value = decltype(LoadElement<From>(nullptr, 0));
  if constexpr (std::integral<To> && std::floating_point<Value>) {
    return Loop<From, To>([](Value a) { return FloatToInteger<To>(a); });
  } else if constexpr (std::is_same_v<To, Bfloat16> && sizeof(From) >= 4 && !std::is_same_v<From, float>) {
    return Loop<From, To>([](Value a) { return RoundToOddFloat(a); });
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
    return FunctionOn<T>(op);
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
