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

absl::Cord ToCord(const grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  absl::Cord bytes;
  if (!buffer.Valid() || !buffer.Dump(&slices).ok()) return bytes;
  for (const grpc::Slice& slice : slices) {
    const absl::string_view piece(reinterpret_cast<const char*>(slice.begin()), slice.size());
    if (piece.size() < kMinSharedBytes) {
      bytes.Append(piece);
    } else {
      bytes.Append(absl::MakeCordFromExternal(piece, [slice] {}));
    }
  }
  return bytes;
}

grpc::ByteBuffer ToByteBuffer(const absl::Cord& bytes) {
  // The pieces belong to the cord's tree, which any copy of the cord keeps alive.
  const auto release = [](void* holder) { delete static_cast<absl::Cord*>(holder); };
  absl::InlinedVector<grpc::Slice, 4> slices;
  for (const absl::string_view piece : bytes.Chunks()) {
    if (piece.size() < kMinSharedBytes) {
      slices.emplace_back(piece.data(), piece.size());
    } else {
      slices.emplace_back(const_cast<char*>(piece.data()), piece.size(), +release, new absl::Cord(bytes));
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
