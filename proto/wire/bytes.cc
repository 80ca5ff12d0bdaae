#include "proto/wire/bytes.h"

#include <cstring>
#include <utility>

namespace bitlathe::wire {

Bytes::Bytes(std::string bytes) {
  const auto owner = std::make_shared<const std::string>(std::move(bytes));
  Append(*owner, owner);
}

void Bytes::Append(std::string_view view, std::shared_ptr<const void> owner) {
  if (view.empty()) return;
  size_ += view.size();
  pieces_.push_back({view, std::move(owner)});
}

void Bytes::Append(const Bytes& more) {
  for (const auto& [view, owner] : more.pieces_) Append(view, owner);
}

void Bytes::CopyTo(std::byte* destination) const {
  for (const Piece& piece : pieces_) {
    std::memcpy(destination, piece.view.data(), piece.view.size());
    destination += piece.view.size();
  }
}

std::string Bytes::ToString() const {
  std::string flat;
  flat.reserve(size_);
  for (const Piece& piece : pieces_) flat += piece.view;
  return flat;
}

Bytes Lend(const std::byte* data, int64_t size, std::shared_ptr<const void> owner) {
  const std::string_view view(reinterpret_cast<const char*>(data), size);
  if (owner == nullptr) return Bytes(std::string(view));
  Bytes bytes;
  bytes.Append(view, std::move(owner));
  return bytes;
}

Bytes Lend(const Tensor& row_major) {
  BITLATHE_CHECK(row_major.IsRowMajor());
  return Lend(row_major.data(), row_major.type().byte_size(), row_major.owner());
}

}  // namespace bitlathe::wire
