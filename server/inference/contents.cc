#include "server/inference/contents.h"

#include <cstring>
#include <type_traits>
#include <utility>

#include "proto/wire/parcel.h"

namespace bitlathe::inference {
namespace {

template <typename Element, typename Wide>
StatusOr<Tensor> ReadField(const TensorType& type, const char* field,
                           const google::protobuf::RepeatedField<Wide>& values, BufferPool& pool) {
  if (values.size() != type.element_count()) {
    return InvalidArgument("it has {} elements, but `contents.{}` has {}", type.element_count(), field,
                           values.size());
  }
  BITLATHE_ASSIGN(Tensor tensor, pool.Allocate(type));
  for (int i = 0; i < values.size(); ++i) {
    if constexpr (!std::is_same_v<Element, Wide>) {
      if (!std::in_range<Element>(values[i])) {
        return InvalidArgument("element {} is {}, which does not fit {}", i, values[i],
                               DatatypeOf(type.dtype).name);
      }
    }
    const auto element = static_cast<Element>(values[i]);
    std::memcpy(tensor.data() + i * sizeof element, &element, sizeof element);
  }
  return tensor;
}

}  // namespace

StatusOr<Tensor> ReadRawContents(const TensorType& type, const wire::Bytes& bytes, BufferPool& pool) {
  if (std::cmp_not_equal(bytes.size(), type.byte_size())) {
    return InvalidArgument("it takes {} bytes, but its `raw_input_contents` has {}", type.byte_size(),
                           bytes.size());
  }
  BITLATHE_ASSIGN(Tensor tensor, pool.Allocate(type));
  bytes.CopyTo(tensor.data());
  return tensor;
}

StatusOr<Tensor> ReadTypedContents(const TensorType& type, const pb::InferTensorContents& contents,
                                   BufferPool& pool) {
  switch (type.dtype) {
    case DType::kBool: return ReadField<bool>(type, "bool_contents", contents.bool_contents(), pool);
    case DType::kInt8: return ReadField<int8_t>(type, "int_contents", contents.int_contents(), pool);
    case DType::kInt16: return ReadField<int16_t>(type, "int_contents", contents.int_contents(), pool);
    case DType::kInt32: return ReadField<int32_t>(type, "int_contents", contents.int_contents(), pool);
    case DType::kInt64: return ReadField<int64_t>(type, "int64_contents", contents.int64_contents(), pool);
    case DType::kUint8: return ReadField<uint8_t>(type, "uint_contents", contents.uint_contents(), pool);
    case DType::kUint16: return ReadField<uint16_t>(type, "uint_contents", contents.uint_contents(), pool);
    case DType::kUint32: return ReadField<uint32_t>(type, "uint_contents", contents.uint_contents(), pool);
    case DType::kUint64:
      return ReadField<uint64_t>(type, "uint64_contents", contents.uint64_contents(), pool);
    case DType::kFloat32: return ReadField<float>(type, "fp32_contents", contents.fp32_contents(), pool);
    case DType::kFloat64: return ReadField<double>(type, "fp64_contents", contents.fp64_contents(), pool);
    case DType::kFloat16:
    case DType::kBfloat16:
      if (type.element_count() == 0) return pool.Allocate(type);
      return InvalidArgument("{} has no field in `contents`: use `raw_input_contents`",
                             DatatypeOf(type.dtype).name);
  }
  BITLATHE_UNREACHABLE();
}

}  // namespace bitlathe::inference
