// Element types, and single elements as raw bits.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace bitlathe {

enum class DType : uint8_t {
  kBool,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUint8,
  kUint16,
  kUint32,
  kUint64,
  kFloat16,
  kBfloat16,
  kFloat32,
  kFloat64,
};

inline constexpr std::array kAllDTypes = {
    DType::kBool,     DType::kInt8,    DType::kInt16,   DType::kInt32,  DType::kInt64,
    DType::kUint8,    DType::kUint16,  DType::kUint32,  DType::kUint64, DType::kFloat16,
    DType::kBfloat16, DType::kFloat32, DType::kFloat64,
};

constexpr bool IsSigned(DType type) { return type >= DType::kInt8 && type <= DType::kInt64; }
constexpr bool IsUnsigned(DType type) { return type >= DType::kUint8 && type <= DType::kUint64; }
constexpr bool IsInteger(DType type) { return IsSigned(type) || IsUnsigned(type); }
constexpr bool IsFloat(DType type) { return type >= DType::kFloat16; }

constexpr int ByteSize(DType type) {
  constexpr std::array kSizes = {1, 1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8};
  return kSizes[static_cast<int>(type)];
}

// A bool has one bit, although it is stored in a byte.
constexpr int BitWidth(DType type) { return type == DType::kBool ? 1 : 8 * ByteSize(type); }

DType UnsignedOfSize(int bytes);
DType SignedOfSize(int bytes);

// NumPy's name, such as "uint8".
std::string_view DTypeName(DType type);
std::optional<DType> DTypeFromName(std::string_view name);

// One element of any type: its bit pattern, zero-extended.
using Bits = uint64_t;

constexpr Bits AllOnes(DType type) { return ~Bits{0} >> (64 - BitWidth(type)); }
constexpr Bits SignBit(DType type) { return Bits{1} << (BitWidth(type) - 1); }

// The value of an integer or bool element. A uint64 from 2^63 up wraps to a negative number.
constexpr int64_t IntegerValue(DType type, Bits bits) {
  return static_cast<int64_t>(IsSigned(type) ? (bits ^ SignBit(type)) - SignBit(type) : bits);
}

}  // namespace bitlathe
