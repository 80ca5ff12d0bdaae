// Walks the fields of encoded protobuf that lies in pieces.
#pragma once

#include <algorithm>
#include <optional>

#include "proto/wire/bytes.h"

namespace bitlathe::wire {

// It is small, and a copy remembers its place.
class FieldReader {
 public:
  struct Field {
    uint64_t tag;
    uint64_t size;  // Of what is still to be read: a varint's value has been passed already.

    uint64_t number() const { return tag >> 3; }
    bool is_delimited() const { return (tag & 7) == kDelimited; }
  };

  explicit FieldReader(const Bytes::Piece* first) : piece_(first) {}

  uint64_t position() const { return position_; }

  // Reads up to the next field's content. There is none if it is malformed, or reaches past `end`.
  std::optional<Field> Next(uint64_t end) {
    const std::optional<uint64_t> tag = Varint(end);
    if (!tag || *tag > UINT32_MAX) return std::nullopt;
    const std::optional<uint64_t> size = ContentSize(*tag, end);
    if (!size || *size > end - position_) return std::nullopt;
    return Field{*tag, *size};
  }

  // Passes `count` bytes, which must be there, and shows `visit` each run of them with its owner.
  template <typename Visit>
  void Read(uint64_t count, const Visit& visit) {
    position_ += count;
    while (count > 0) {
      const size_t run = std::min(count, piece_->view.size() - offset_);
      visit(std::string_view(piece_->view.data() + offset_, run), piece_->owner);
      count -= run;
      offset_ += run;
      if (offset_ == piece_->view.size()) {
        ++piece_;
        offset_ = 0;
      }
    }
  }

  void Skip(uint64_t count) {
    Read(count, [](auto, const auto&) {});
  }

 private:
  enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };

  std::optional<uint64_t> Varint(uint64_t end) {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && position_ < end; shift += 7) {
      const auto byte = static_cast<uint8_t>(piece_->view[offset_]);
      Skip(1);
      value |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return value;
    }
    return std::nullopt;
  }

  std::optional<uint64_t> ContentSize(uint64_t tag, uint64_t end) {
    switch (tag & 7) {
      case kVarint: return Varint(end) ? std::optional<uint64_t>(0) : std::nullopt;
      case kFixed64: return 8;
      case kDelimited: return Varint(end);
      case kFixed32: return 4;
      default: return std::nullopt;
    }
  }

  const Bytes::Piece* piece_;
  size_t offset_ = 0;
  uint64_t position_ = 0;
};

}  // namespace bitlathe::wire
