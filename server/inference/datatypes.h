// The protocol's two spellings of an element type.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "compiler/base/dtype.h"
#include "inference/model_config.pb.h"

namespace bitlathe::inference {

namespace pb = ::inference;

struct Datatype {
  DType dtype;
  const char* name;  // In requests and metadata.
  pb::DataType in_config;
};

inline constexpr std::array<Datatype, kAllDTypes.size()> kDatatypes = {{
    {DType::kBool, "BOOL", pb::TYPE_BOOL},
    {DType::kInt8, "INT8", pb::TYPE_INT8},
    {DType::kInt16, "INT16", pb::TYPE_INT16},
    {DType::kInt32, "INT32", pb::TYPE_INT32},
    {DType::kInt64, "INT64", pb::TYPE_INT64},
    {DType::kUint8, "UINT8", pb::TYPE_UINT8},
    {DType::kUint16, "UINT16", pb::TYPE_UINT16},
    {DType::kUint32, "UINT32", pb::TYPE_UINT32},
    {DType::kUint64, "UINT64", pb::TYPE_UINT64},
    {DType::kFloat16, "FP16", pb::TYPE_FP16},
    {DType::kBfloat16, "BF16", pb::TYPE_BF16},
    {DType::kFloat32, "FP32", pb::TYPE_FP32},
    {DType::kFloat64, "FP64", pb::TYPE_FP64},
}};

// The table is in DType's order.
constexpr const Datatype& DatatypeOf(DType dtype) { return kDatatypes[static_cast<int>(dtype)]; }

constexpr std::optional<DType> FindDType(std::string_view name) {
  for (const Datatype& row : kDatatypes) {
    if (row.name == name) return row.dtype;
  }
  return std::nullopt;
}

constexpr std::optional<DType> FindDType(pb::DataType in_config) {
  for (const Datatype& row : kDatatypes) {
    if (row.in_config == in_config) return row.dtype;
  }
  return std::nullopt;
}

}  // namespace bitlathe::inference
