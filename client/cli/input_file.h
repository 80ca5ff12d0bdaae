// A file, a device or a pipe, read from the front, with no more memory for a large part than for a small one.
#pragma once

#include <absl/functional/function_ref.h>

#include <optional>
#include <span>
#include <string>

#include "compiler/base/tensor.h"
#include "proto/wire/unix_socket.h"

namespace bitlathe::cli {

// Fills the start of its argument, and says how much. 0 is the end.
using ReadSome = absl::FunctionRef<StatusOr<int64_t>(std::span<std::byte>)>;

// Up to `most` bytes, as a flat uint8 tensor: in memory if they are few, and otherwise in a temporary file.
StatusOr<Tensor> Spool(ReadSome read, int64_t most);

// A failure's message does not name the file: the caller adds that.
class InputFile {
 public:
  // "-" is standard input.
  static StatusOr<InputFile> Open(const std::string& path);

  // The bytes that are left, where that is known without reading them.
  std::optional<int64_t> remaining() const { return size_ ? std::optional(*size_ - offset_) : std::nullopt; }
  // Whether it makes up bytes for as long as it is asked, as /dev/zero does.
  bool is_generator() const { return is_generator_; }

  // The next bytes, as a flat uint8 tensor. It has fewer only at the end.
  StatusOr<Tensor> Take(int64_t most);

  // What one read gives.
  StatusOr<int64_t> Read(std::span<std::byte> room);
  // Whether a read would return within that time.
  bool IsReady(int milliseconds) const;

 private:
  std::string name_;
  wire::Descriptor file_;
  std::optional<int64_t> size_;
  int64_t offset_ = 0;
  bool is_generator_ = false;
};

}  // namespace bitlathe::cli
