#include "proto/wire/grpc_types.h"

#include <grpc/grpc.h>

#include <mutex>
#include <string>
#include <vector>

#include "proto/wire/messages.h"

namespace bitlathe::wire {
namespace {

// Below this, a copy costs less than a reference.
constexpr size_t kMinSharedBytes = 4096;

}  // namespace

void KeepGrpcRunning() {
  static std::once_flag once;
  std::call_once(once, grpc_init);
}

Bytes ToBytes(const grpc::ByteBuffer& buffer) {
  const auto slices = std::make_shared<std::vector<grpc::Slice>>();
  Bytes bytes;
  if (!buffer.Valid() || !buffer.Dump(slices.get()).ok()) return bytes;
  for (const grpc::Slice& slice : *slices) {
    bytes.Append({reinterpret_cast<const char*>(slice.begin()), slice.size()}, slices);
  }
  return bytes;
}

// The class is one pointer to the C type, as gRPC itself asserts, and has no accessor for this.
bool IsCompressed(const grpc::ByteBuffer& buffer) {
  static_assert(std::is_standard_layout_v<grpc::ByteBuffer>);
  const auto* raw = reinterpret_cast<grpc_byte_buffer* const&>(buffer);
  return raw != nullptr && raw->data.raw.compression != GRPC_COMPRESS_NONE;
}

grpc::ByteBuffer ToByteBuffer(const Bytes& bytes) {
  using Owner = std::shared_ptr<const void>;
  const auto release = [](void* owner) { delete static_cast<Owner*>(owner); };
  absl::InlinedVector<grpc::Slice, 4> slices;
  for (const auto& [view, owner] : bytes.pieces()) {
    if (view.size() < kMinSharedBytes) {
      slices.emplace_back(view.data(), view.size());
    } else {
      slices.emplace_back(const_cast<char*>(view.data()), view.size(), +release, new Owner(owner));
    }
  }
  return {slices.data(), slices.size()};
}

Status FromGrpc(const grpc::Status& status) {
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

grpc::Status ToGrpc(const Status& status) {
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()), ToError(status).message()};
}

}  // namespace bitlathe::wire
