// Bytes and statuses, to and from gRPC's types. No bytes are copied.
#pragma once

#include <grpcpp/support/byte_buffer.h>
#include <grpcpp/support/status.h>

#include "proto/wire/bytes.h"

namespace bitlathe::wire {

// Newer releases of gRPC take the time for a ping's answer from this, and older ones ignore it.
inline constexpr const char* kPingTimeoutArgument = "grpc.http2.ping_timeout_ms";

// gRPC shuts itself down with its last channel or server, and after a write has had to wait, that takes
// up to ten seconds. This keeps it running until the process ends.
void KeepGrpcRunning();

Bytes TakeBytes(grpc::ByteBuffer& buffer);
bool IsCompressed(const grpc::ByteBuffer& buffer);
grpc::ByteBuffer ToByteBuffer(const Bytes& bytes);

Status FromGrpc(const grpc::Status& status);
grpc::Status ToGrpc(const Status& status);

}  // namespace bitlathe::wire
