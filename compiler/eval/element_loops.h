// Turns a function on single values into an ArrayFunction.
#pragma once

#include <cstring>
#include <type_traits>

#include "compiler/base/half_floats.h"
#include "compiler/base/status.h"
#include "compiler/eval/evaluate.h"

namespace bitlathe {

// Element types that C++ cannot load directly. They compute as bool, float and float.
enum class Bool : uint8_t {};
enum class Float16 : uint16_t {};
enum class Bfloat16 : uint16_t {};

template <typename T>
auto LoadElement(const std::byte* array, int64_t index) {
  T stored;
  std::memcpy(&stored, array + index * sizeof(T), sizeof(T));
  if constexpr (std::is_same_v<T, Bool>) {
    return stored != Bool{0};
  } else if constexpr (std::is_same_v<T, Float16>) {
    return FromFloat16(static_cast<uint16_t>(stored));
  } else if constexpr (std::is_same_v<T, Bfloat16>) {
    return FromBfloat16(static_cast<uint16_t>(stored));
  } else {
    return stored;
  }
}

template <typename T, typename Value>
void StoreElement(std::byte* array, int64_t index, Value value) {
  T stored;
  if constexpr (std::is_same_v<T, Bool>) {
    stored = Bool{value != Value{0}};
  } else if constexpr (std::is_same_v<T, Float16>) {
    stored = Float16{ToFloat16(static_cast<double>(value))};
  } else if constexpr (std::is_same_v<T, Bfloat16>) {
    stored = Bfloat16{ToBfloat16(static_cast<float>(value))};
  } else {
    stored = static_cast<T>(value);  // NOLINT(bugprone-signed-char-misuse): int8 is a number.
  }
  std::memcpy(array + index * sizeof(T), &stored, sizeof(T));
}

// `Function` is a lambda of one or two values that captures nothing.
template <typename T, typename Result = T, typename Function>
ArrayFunction Loop(Function /*function*/) {
  return [](const std::byte* const* operands, std::byte* result, int64_t count) {
    const std::byte* a = operands[0];
    if constexpr (std::is_invocable_v<Function, decltype(LoadElement<T>(a, 0))>) {
      for (int64_t i = 0; i < count; ++i) StoreElement<Result>(result, i, Function{}(LoadElement<T>(a, i)));
    } else {
      const std::byte* b = operands[1];
      for (int64_t i = 0; i < count; ++i) {
        StoreElement<Result>(result, i, Function{}(LoadElement<T>(a, i), LoadElement<T>(b, i)));
      }
    }
  };
}

// Calls `visit` with a value of the C++ type that stores `type`.
template <typename Visitor>
auto WithElementType(DType type, Visitor visit) {
  switch (type) {
    case DType::kBool: return visit(Bool{});
    case DType::kInt8: return visit(int8_t{});
    case DType::kInt16: return visit(int16_t{});
    case DType::kInt32: return visit(int32_t{});
    case DType::kInt64: return visit(int64_t{});
    case DType::kUint8: return visit(uint8_t{});
    case DType::kUint16: return visit(uint16_t{});
    case DType::kUint32: return visit(uint32_t{});
    case DType::kUint64: return visit(uint64_t{});
    case DType::kFloat16: return visit(Float16{});
    case DType::kBfloat16: return visit(Bfloat16{});
    case DType::kFloat32: return visit(float{});
    case DType::kFloat64: return visit(double{});
  }
  BITLATHE_UNREACHABLE();
}

}  // namespace bitlathe
