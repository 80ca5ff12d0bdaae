#include "proto/wire/grpc_types.h"

#include <grpc/grpc.h>

#include <mutex>
#include <string>

#include "proto/wire/messages.h"

namespace bitlathe::wire {
namespace {

// Below this, a copy costs less than a reference.
constexpr size_t kMinSharedBytes = 4096;

// The class is one pointer to the C type, as gRPC itself asserts, and has no accessor for it.
const grpc_byte_buffer& Underlying(const grpc::ByteBuffer& buffer) {
  static_assert(std::is_standard_layout_v<grpc::ByteBuffer>);
  return *reinterpret_cast<grpc_byte_buffer* const&>(buffer);
}

}  // namespace

void KeepGrpcRunning() {
  static std::once_flag once;
  std::call_once(once, grpc_init);
}

// The buffer itself owns the pieces. A slice that outlived it would be freed outside any gRPC context, and
// that crashes gRPC 1.51 when its memory quota is full.
Bytes TakeBytes(grpc::ByteBuffer& buffer) {
  Bytes bytes;
  if (!buffer.Valid()) return bytes;
  const auto owner = std::make_shared<grpc::ByteBuffer>();
  owner->Swap(&buffer);
  const grpc_slice_buffer& slices = Underlying(*owner).data.raw.slice_buffer;
  for (const grpc_slice& slice : std::span(slices.slices, slices.count)) {
    bytes.Append({reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)},
                 owner);
  }
  return bytes;
}

bool IsCompressed(const grpc::ByteBuffer& buffer) {
  return buffer.Valid() && Underlying(buffer).data.raw.compression != GRPC_COMPRESS_NONE;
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
