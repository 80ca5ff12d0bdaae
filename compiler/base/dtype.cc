#include "compiler/base/dtype.h"

#include <bit>

#include "compiler/base/status.h"

namespace bitlathe {
namespace {

constexpr std::array<std::string_view, kAllDTypes.size()> kNames = {
    "bool",   "int8",   "int16",   "int32",    "int64",   "uint8",   "uint16",
    "uint32", "uint64", "float16", "bfloat16", "float32", "float64",
};

DType Widened(DType one_byte_type, unsigned bytes) {
  BITLATHE_CHECK(std::has_single_bit(bytes) && bytes <= 8);
  return static_cast<DType>(static_cast<int>(one_byte_type) + std::countr_zero(bytes));
}

}  // namespace

DType UnsignedOfSize(int bytes) { return Widened(DType::kUint8, bytes); }
DType SignedOfSize(int bytes) { return Widened(DType::kInt8, bytes); }

std::string_view DTypeName(DType type) { return kNames[static_cast<int>(type)]; }

std::optional<DType> DTypeFromName(std::string_view name) {
  for (DType type : kAllDTypes) {
    if (DTypeName(type) == name) return type;
  }
  return std::nullopt;
}

}  // namespace bitlathe
