// Types and tensors, to and from their messages. What comes from a message is validated.
#pragma once

#include <cstdint>
#include <memory>

#include "bitlathe/v1/tensor.pb.h"
#include "compiler/base/tensor.h"

namespace bitlathe {

// To ignore a newer client's field would be to compute something else. It does not look at inner messages.
Status CheckFieldsAreKnown(const google::protobuf::Message& message);

v1::DataType ToMessage(DType dtype);
StatusOr<DType> FromMessage(v1::DataType dtype);

// From the `dtype` and `shape` fields that several messages have.
StatusOr<TensorType> TypeFromMessage(v1::DataType dtype,
                                     const google::protobuf::RepeatedField<int64_t>& shape);

// Copies the elements, whatever their strides.
v1::Tensor ToMessage(const Tensor& tensor);

// Copies the elements.
StatusOr<Tensor> FromMessage(const v1::Tensor& message);

// A tensor on the message's own bytes, for reading only. `owner` keeps the message alive; it may be
// null if the caller does that.
StatusOr<Tensor> BorrowFromMessage(const v1::Tensor& message, std::shared_ptr<const void> owner = nullptr);

}  // namespace bitlathe
