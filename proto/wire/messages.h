// Small conversions and names that the server and the client must agree on.
#pragma once

#include <string>

#include "bitlathe/v1/service.pb.h"
#include "compiler/base/tensor.h"
#include "proto/convert.h"

namespace bitlathe::wire {

inline constexpr const char* kServiceName = "bitlathe.v1.Bitlathe";
inline constexpr const char* kHealthServiceName = "grpc.health.v1.Health";

inline constexpr const char* kAuthorizationKey = "authorization";
inline constexpr const char* kRequestIdKey = "x-request-id";

// The metadata key under which a caller names itself to own resident tensors.
inline constexpr const char* kOwnerKey = "bitlathe-owner";

// These serve any message with `dtype` and `shape` fields.
template <typename Message>
void SetType(const TensorType& type, Message* message) {
  message->set_dtype(ToMessage(type.dtype));
  message->mutable_shape()->Add(type.shape.begin(), type.shape.end());
}

template <typename Message>
StatusOr<TensorType> TypeOf(const Message& message) {
  return TypeFromMessage(message.dtype(), message.shape());
}

// For the server. A field that it does not know might change what the bytes mean.
template <typename Message>
StatusOr<TensorType> RequestedType(const Message& message) {
  BITLATHE_TRY(CheckFieldsAreKnown(message));
  return TypeOf(message);
}

// Shortens a long message, since gRPC drops a call whose trailers pass 8 KiB.
v1::Error ToError(const Status& status);
Status FromError(const v1::Error& error);

// 128 random bits, in hexadecimal.
std::string UnguessableId();

// The same failure, after "`context`: ". That of a busy server must keep its first words, and is unchanged.
Status WithContext(const Status& status, std::string_view context);

}  // namespace bitlathe::wire
