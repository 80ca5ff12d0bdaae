// A run of bytes that lies in several places, none of which is copied.
#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "compiler/base/tensor.h"

namespace bitlathe::wire {

// absl::Cord does the same, but its trees took a third of what a small request adds to an empty call.
class Bytes {
 public:
  struct Piece {
    std::string_view view;  // Never empty.
    std::shared_ptr<const void> owner;
  };

  Bytes() = default;
  explicit Bytes(std::string bytes);

  void Append(std::string_view view, std::shared_ptr<const void> owner);
  void Append(const Bytes& more);

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  std::span<const Piece> pieces() const { return pieces_; }

  void CopyTo(std::byte* destination) const;
  std::string ToString() const;

 private:
  absl::InlinedVector<Piece, 3> pieces_;
  size_t size_ = 0;
};

// Refers to the memory, and holds `owner` until it has been sent. With no owner it has to copy.
Bytes Lend(const std::byte* data, int64_t size, std::shared_ptr<const void> owner);
Bytes Lend(const Tensor& row_major);

}  // namespace bitlathe::wire
