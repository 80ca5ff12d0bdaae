// Bytes and statuses, to and from gRPC's types. No bytes are copied.
#pragma once

#include <absl/strings/cord.h>
#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include "compiler/base/status.h"

namespace bitlathe::wire {

absl::Cord ToCord(const grpc::ByteBuffer& buffer);
grpc::ByteBuffer ToByteBuffer(const absl::Cord& bytes);

Status FromGrpc(const grpc::Status& status);
grpc::Status ToGrpc(const Status& status);

}  // namespace bitlathe::wire
