#include "compiler/frontend/onnx/messages.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <array>
#include <bit>
#include <type_traits>

#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend::onnx {
namespace {

struct ElementTypeRow {
  std::string_view name;
  std::optional<DType> dtype;
};

// By their codes.
// clang-format off
constexpr auto kElementTypes = std::to_array<ElementTypeRow>({
  {"UNDEFINED"},                   {"FLOAT", DType::kFloat32},      {"UINT8", DType::kUint8},
  {"INT8", DType::kInt8},          {"UINT16", DType::kUint16},      {"INT16", DType::kInt16},
  {"INT32", DType::kInt32},        {"INT64", DType::kInt64},        {"STRING"},
  {"BOOL", DType::kBool},          {"FLOAT16", DType::kFloat16},    {"DOUBLE", DType::kFloat64},
  {"UINT32", DType::kUint32},      {"UINT64", DType::kUint64},      {"COMPLEX64"},
  {"COMPLEX128"},                  {"BFLOAT16", DType::kBfloat16},  {"FLOAT8E4M3FN"},
  {"FLOAT8E4M3FNUZ"},              {"FLOAT8E5M2"},                  {"FLOAT8E5M2FNUZ"},
  {"UINT4", DType::kUint8},        {"INT4", DType::kInt8},          {"FLOAT4E2M1"},
  {"FLOAT8E8M0"},                  {"UINT2"},                       {"INT2"},
  {"FLOAT6E2M3"},                  {"FLOAT6E3M2"},
});
// clang-format on

bool IsListed(int64_t code) { return code >= 0 && code < std::ssize(kElementTypes); }

StatusOr<TensorType> ReadType(int64_t code, const google::protobuf::RepeatedField<int64_t>& dims) {
  const std::optional<DType> dtype = FindElementType(code);
  if (!dtype) return InvalidArgument("its element type is {}", ElementTypeName(code));
  TensorType type{*dtype, Shape(dims.begin(), dims.end())};
  BITLATHE_TRY(CheckShape(type.shape));
  return type;
}

template <typename T>
StatusOr<Tensor> FromField(const TensorType& type, const google::protobuf::RepeatedField<T>& field) {
  if (field.size() != type.element_count())
    return InvalidArgument("{} has {} elements, but its data has {}", ToString(type), type.element_count(),
                           field.size());
  Tensor tensor = Tensor::Allocate(type);
  for (int i = 0; i < field.size(); ++i) {
    const Bits bits = std::bit_cast<std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>(field[i]);
    tensor.Set(i, type.dtype == DType::kBool ? Bits{bits != 0} : bits & AllOnes(type.dtype));
  }
  return tensor;
}

// Two to a byte, the first in the low half.
StatusOr<Tensor> FromNibbles(const TensorType& type, const pb::TensorProto& message) {
  const int64_t count = type.element_count();
  const int64_t bytes = message.has_raw_data() ? std::ssize(message.raw_data()) : message.int32_data_size();
  if (bytes != (count + 1) / 2)
    return InvalidArgument("{} elements of 4 bits take {} bytes, but its data has {}", count, (count + 1) / 2,
                           bytes);
  Tensor tensor = Tensor::Allocate(type);
  const int sign = IsSigned(type.dtype) ? 8 : 0;
  for (int64_t i = 0; i < count; ++i) {
    const int pair =
        message.has_raw_data() ? message.raw_data()[i / 2] : message.int32_data(static_cast<int>(i / 2));
    tensor.data()[i] = static_cast<std::byte>(((pair >> (i % 2 * 4) & 15) ^ sign) - sign);
  }
  return tensor;
}

// The row-major position of a sparse tensor's value. `indices` has positions, or rows of coordinates.
StatusOr<int64_t> SparsePosition(const Tensor& indices, int64_t value, const Shape& shape) {
  const Shape extents = indices.type().rank() == 1 ? Shape{ElementCount(shape)} : shape;
  int64_t position = 0;
  for (int axis = 0; axis < extents.size(); ++axis) {
    const int64_t index = IntegerValue(indices.dtype(), indices.At(value * std::ssize(extents) + axis));
    if (index < 0 || index >= extents[axis])
      return InvalidArgument("the sparse index {} is out of bounds for the shape {}", index, ToString(shape));
    position = position * extents[axis] + index;
  }
  return position;
}

}  // namespace

std::string AsText(const std::string& bytes) {
#if defined(GOOGLE_PROTOBUF_VERSION) && GOOGLE_PROTOBUF_VERSION < 4022000
  const bool is_utf8 = google::protobuf::internal::IsStructurallyValidUTF8(bytes);
#else
  const bool is_utf8 = utf8_range::IsStructurallyValid(bytes);
#endif
  return is_utf8 ? bytes : absl::CHexEscape(bytes);
}

std::optional<DType> FindElementType(int64_t code) {
  return IsListed(code) ? kElementTypes[code].dtype : std::nullopt;
}

bool HasFourBits(int64_t code) { return IsListed(code) && kElementTypes[code].name.ends_with("INT4"); }

std::string ElementTypeName(int64_t code) {
  return IsListed(code) ? std::string(kElementTypes[code].name) : fmt::format("number {}", code);
}

int64_t ElementTypeCode(const pb::AttributeProto& attribute) {
  if (!attribute.has_s()) return attribute.i();
  const auto* row = std::ranges::find(kElementTypes, attribute.s(), &ElementTypeRow::name);
  return row == kElementTypes.end() ? 0 : row - kElementTypes.begin();
}

StatusOr<Tensor> ReadTensor(const pb::TensorProto& message) {
  BITLATHE_ASSIGN(const TensorType type, ReadType(message.data_type(), message.dims()));
  if (HasFourBits(message.data_type())) return FromNibbles(type, message);
  if (message.has_raw_data()) {
    const std::string& data = message.raw_data();
    if (data.size() != type.byte_size())
      return InvalidArgument("{} takes {} bytes, but its data has {}", ToString(type), type.byte_size(),
                             data.size());
    Tensor tensor = Tensor::Allocate(type);
    std::ranges::copy(data, reinterpret_cast<char*>(tensor.data()));
    return tensor;
  }
  switch (type.dtype) {
    case DType::kFloat32: return FromField(type, message.float_data());
    case DType::kFloat64: return FromField(type, message.double_data());
    case DType::kInt64: return FromField(type, message.int64_data());
    case DType::kUint32:
    case DType::kUint64: return FromField(type, message.uint64_data());
    default: return FromField(type, message.int32_data());  // A 16-bit float is there as its bits.
  }
}

StatusOr<SparseTensor> ReadSparseTensor(const pb::SparseTensorProto& message) {
  BITLATHE_ASSIGN(const TensorType type, ReadType(message.values().data_type(), message.dims()));
  BITLATHE_ASSIGN(const Tensor values, ReadTensor(message.values()));
  const int64_t count = values.type().element_count();
  SparseTensor sparse{type, values};
  if (count == 0) return sparse;

  BITLATHE_ASSIGN(const Tensor indices, ReadTensor(message.indices()));
  if (!IsInteger(indices.dtype()) ||
      (indices.shape() != Shape{count} && indices.shape() != Shape{count, type.rank()}))
    return InvalidArgument("{} cannot index {} values in {}", ToString(indices.type()), count,
                           ToString(type));
  for (int64_t i = 0; i < count; ++i) {
    BITLATHE_ASSIGN(sparse.positions.emplace_back(), SparsePosition(indices, i, type.shape));
  }
  return sparse;
}

}  // namespace bitlathe::frontend::onnx
