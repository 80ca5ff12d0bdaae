// One end of a streaming call, and tensors that cross it in chunks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <utility>

#include "proto/wire/parcel.h"

namespace bitlathe::wire {

// Small enough to stay in cache, and to pass any client's default limit.
inline constexpr int64_t kChunkBytes = int64_t{1} << 20;

// Protobuf's limit, less room for what surrounds the data.
inline constexpr int64_t kMaxInlineBytes = (int64_t{1} << 31) - (int64_t{16} << 20);

// Told the size of each chunk that has passed.
using ChunkObserver = std::function<void(int64_t)>;

// One thread may read while another writes.
class MessageStream {
 public:
  explicit MessageStream(ParsePermitter permitter = nullptr) : permitter_(std::move(permitter)) {}
  virtual ~MessageStream() = default;

  // False once the other end has finished or gone.
  virtual bool ReadBytes(Bytes* bytes) = 0;
  virtual bool WriteBytes(const Bytes& bytes) = 0;

  // ABORTED at the end of the stream.
  template <typename Message>
  Status Read(Parcel<Message>* parcel) {
    Bytes bytes;
    if (!ReadBytes(&bytes)) return Ended();
    return Parse(bytes, parcel);
  }

  template <typename Message>
  Status Parse(const Bytes& bytes, Parcel<Message>* parcel) const {
    return Decode(bytes, parcel, permitter_);
  }

  template <typename Message>
  Status Write(const Parcel<Message>& parcel) {
    return WriteBytes(Encode(parcel)) ? OkStatus() : Ended();
  }

  // Sends a row-major tensor's bytes, from `start` on, in the `chunk` fields of as many messages.
  template <typename Message>
  Status WriteChunks(const Tensor& tensor, int64_t start = 0, const ChunkObserver& observer = nullptr) {
    const int64_t total = tensor.type().byte_size();
    for (; start < total; start += kChunkBytes) {
      const int64_t size = std::min(kChunkBytes, total - start);
      Parcel<Message> parcel;
      parcel.message.set_chunk(parcel.payloads.Add(Lend(tensor.data() + start, size, tensor.owner())));
      BITLATHE_TRY(Write(parcel));
      if (observer) observer(size);
    }
    return OkStatus();
  }

  // Fills a row-major tensor with `first`, and then with chunks. Unless it succeeds, part of the
  // tensor is left as it was.
  template <typename Message>
  Status ReadChunks(const Tensor& tensor, Bytes first = {}, const ChunkObserver& observer = nullptr) {
    const int64_t total = tensor.type().byte_size();
    int64_t filled = 0;
    is_out_of_step_ = true;
    for (Bytes chunk = std::move(first);;) {
      const auto size = static_cast<int64_t>(chunk.size());
      if (size > total - filled) return InvalidArgument("more data came than the {} bytes expected", total);
      chunk.CopyTo(tensor.data() + filled);
      filled += size;
      if (observer && size > 0) observer(size);
      if (filled == total) break;

      Parcel<Message> parcel;
      Status status = Read(&parcel);
      if (!status.ok() && !absl::IsAborted(status)) return status;
      chunk = parcel.payloads.Get(parcel.message.chunk());
      if (chunk.empty()) return InvalidArgument("the data stopped after {} of {} bytes", filled, total);
    }
    is_out_of_step_ = false;
    return OkStatus();
  }

  // Whether ReadChunks failed, after which there is no telling where the next request or answer begins.
  bool is_out_of_step() const { return is_out_of_step_; }

 private:
  static Status Ended() { return absl::AbortedError("the stream has ended"); }

  ParsePermitter permitter_;
  bool is_out_of_step_ = false;
};

}  // namespace bitlathe::wire
