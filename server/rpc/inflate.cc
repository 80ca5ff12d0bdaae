#include "server/rpc/inflate.h"

#include <absl/cleanup/cleanup.h>
#include <absl/functional/function_ref.h>
#define ZLIB_CONST
#include <zlib.h>

#include <string>
#include <utility>

#include "compiler/base/checkpoint.h"

namespace bitlathe::server {
namespace {

constexpr int kEitherHeader = 32 + MAX_WBITS;
constexpr size_t kBlockBytes = 64 << 10;

Status ForEachBlock(const wire::Bytes& compressed, absl::FunctionRef<Status(std::string_view)> take) {
  z_stream stream{};
  if (inflateInit2(&stream, kEitherHeader) != Z_OK) throw std::bad_alloc();
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  std::string block(kBlockBytes, '\0');
  auto next = compressed.pieces().begin();
  for (int result = Z_OK; result != Z_STREAM_END;) {
    Checkpoint();
    if (stream.avail_in == 0 && next != compressed.pieces().end()) {
      stream.next_in = reinterpret_cast<const Bytef*>(next->view.data());
      stream.avail_in = (next++)->view.size();
    }
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = block.size();
    result = inflate(&stream, Z_NO_FLUSH);
    if (result != Z_OK && result != Z_STREAM_END) return InvalidArgument("the compressed message is damaged");
    BITLATHE_TRY(take({block.data(), block.size() - stream.avail_out}));
  }
  return OkStatus();
}

}  // namespace

StatusOr<wire::Bytes> Inflate(const wire::Bytes& compressed, int64_t max_bytes,
                              const wire::ParsePermitter& permitter) {
  int64_t size = 0;
  BITLATHE_TRY(ForEachBlock(compressed, [&](std::string_view block) {
    size += std::ssize(block);
    if (size <= max_bytes) return OkStatus();
    return absl::ResourceExhaustedError(
        fmt::format("the message inflates to more than {} bytes (--max-receiving-bytes)", max_bytes));
  }));
  const auto held = std::make_shared<std::pair<std::shared_ptr<const void>, std::string>>();
  BITLATHE_ASSIGN(held->first, permitter(size));
  held->second.reserve(size);
  BITLATHE_TRY(ForEachBlock(compressed, [&](std::string_view block) {
    held->second += block;
    return OkStatus();
  }));
  wire::Bytes bytes;
  bytes.Append(held->second, held);
  return bytes;
}

}  // namespace bitlathe::server
