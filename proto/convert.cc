#include "proto/convert.h"

#include <string>
#include <utility>

namespace bitlathe {

Status CheckFieldsAreKnown(const google::protobuf::Message& message) {
  const auto& unknown = message.GetReflection()->GetUnknownFields(message);
  if (unknown.empty()) return OkStatus();
  return InvalidArgument("{} has field {}, which this release does not know", message.GetDescriptor()->name(),
                         unknown.field(0).number());
}

// The two enums list the types in one order, after DATA_TYPE_UNSPECIFIED.
static_assert(v1::DataType_MAX == kAllDTypes.size());

v1::DataType ToMessage(DType dtype) { return static_cast<v1::DataType>(static_cast<int>(dtype) + 1); }

StatusOr<DType> FromMessage(v1::DataType dtype) {
  if (dtype == v1::DATA_TYPE_UNSPECIFIED) {
    return InvalidArgument("the dtype is not set: give one such as DATA_TYPE_UINT8");
  }
  if (!v1::DataType_IsValid(dtype)) return InvalidArgument("unknown dtype {}", static_cast<int>(dtype));
  return kAllDTypes[dtype - 1];
}

StatusOr<TensorType> TypeFromMessage(v1::DataType dtype,
                                     const google::protobuf::RepeatedField<int64_t>& shape) {
  TensorType type{.shape = Shape(shape.begin(), shape.end())};
  BITLATHE_ASSIGN(type.dtype, FromMessage(dtype));
  BITLATHE_TRY(Validate(type));
  return type;
}

v1::Tensor ToMessage(const Tensor& tensor) {
  v1::Tensor message;
  message.set_dtype(ToMessage(tensor.dtype()));
  message.mutable_shape()->Add(tensor.shape().begin(), tensor.shape().end());
  std::string& data = *message.mutable_data();
  data.resize(tensor.type().byte_size());
  tensor.CopyTo(Tensor(tensor.type(), reinterpret_cast<std::byte*>(data.data()), nullptr));
  return message;
}

StatusOr<Tensor> FromMessage(const v1::Tensor& message) {
  BITLATHE_ASSIGN(const Tensor borrowed, BorrowFromMessage(message));
  Tensor copy = Tensor::Allocate(borrowed.type());
  borrowed.CopyTo(copy);
  return copy;
}

StatusOr<Tensor> BorrowFromMessage(const v1::Tensor& message, std::shared_ptr<const void> owner) {
  BITLATHE_ASSIGN(TensorType type, TypeFromMessage(message.dtype(), message.shape()));
  if (message.data().size() != type.byte_size()) {
    return InvalidArgument("{} takes {} bytes, but its data has {}", ToString(type), type.byte_size(),
                           message.data().size());
  }
  auto* data = reinterpret_cast<std::byte*>(const_cast<char*>(message.data().data()));
  return Tensor(std::move(type), data, std::move(owner));
}

}  // namespace bitlathe
