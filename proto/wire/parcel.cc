#include "proto/wire/parcel.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>

#include <array>
#include <cstring>
#include <optional>
#include <utility>

#include "bitlathe/v1/engine.pb.h"

namespace bitlathe::wire {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

enum WireType : uint8_t { kVarint = 0, kFixed64 = 1, kDelimited = 2, kFixed32 = 5 };
constexpr int kMaxVarintBytes = 10;

// Below this, a copy costs less than a reference.
constexpr int64_t kMinLentBytes = 4096;

class Reader {
 public:
  explicit Reader(const absl::Cord& bytes) : next_(bytes.char_begin()), size_(bytes.size()) {}

  uint64_t position() const { return position_; }
  uint64_t remaining() const { return size_ - position_; }

  std::optional<uint64_t> Varint() {
    uint64_t value = 0;
    for (int i = 0; i < kMaxVarintBytes && remaining() > 0; ++i) {
      const auto byte = static_cast<uint8_t>(*next_);
      Skip(1);
      value |= uint64_t{byte & 0x7FU} << (7 * i);
      if (byte < 0x80) return value;
    }
    return std::nullopt;
  }

  void Skip(uint64_t count) {
    absl::Cord::Advance(&next_, count);
    position_ += count;
  }

  // Reads up to a field's content, and gives the content's size.
  std::optional<uint64_t> ContentSize(uint64_t tag) {
    switch (tag & 7) {
      case kVarint: return Varint() ? std::optional<uint64_t>(0) : std::nullopt;
      case kFixed64: return 8;
      case kDelimited: return Varint();
      case kFixed32: return 4;
      default: return std::nullopt;
    }
  }

 private:
  absl::Cord::CharIterator next_;
  uint64_t size_;
  uint64_t position_ = 0;
};

// Clang and GCC mangle Cord(std::string&&) differently, so it does not link with Debian's Abseil.
absl::Cord Copied(absl::string_view bytes) { return absl::Cord(bytes); }

void AppendVarint(absl::Cord& bytes, uint64_t value) {
  std::array<uint8_t, kMaxVarintBytes> buffer{};
  const uint8_t* end = google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, buffer.data());
  bytes.Append(absl::string_view(reinterpret_cast<const char*>(buffer.data()), end - buffer.data()));
}

// Programs are hashed and kept, so they hold their own constants. Nothing else in the protocol nests
// without limit, which bounds the recursion here and below.
bool MayHoldPayload(const FieldDescriptor* field) {
  if (field == nullptr) return false;
  if (field->type() == FieldDescriptor::TYPE_BYTES) return true;
  const Descriptor* type = field->message_type();
  if (type == nullptr || type == v1::Program::descriptor()) return false;
  for (int i = 0; i < type->field_count(); ++i) {
    if (MayHoldPayload(type->field(i))) return true;
  }
  return false;
}

// The encoded message, with each `bytes` field's content replaced. There is none if it is malformed.
template <typename Replace>
std::optional<absl::Cord> Rewrite(const absl::Cord& bytes, const Descriptor* type, const Replace& replace) {
  absl::Cord result;
  uint64_t copied = 0;
  for (Reader reader(bytes); reader.remaining() > 0;) {
    const std::optional<uint64_t> tag = reader.Varint();
    if (!tag || *tag > UINT32_MAX) return std::nullopt;
    const uint64_t after_tag = reader.position();
    const std::optional<uint64_t> size = reader.ContentSize(*tag);
    if (!size || *size > reader.remaining()) return std::nullopt;
    reader.Skip(*size);
    if ((*tag & 7) != kDelimited || *size == 0) continue;
    const FieldDescriptor* field = type->FindFieldByNumber(static_cast<int>(*tag >> 3));
    if (!MayHoldPayload(field)) continue;

    const absl::Cord content = bytes.Subcord(reader.position() - *size, *size);
    std::optional<absl::Cord> replacement = field->message_type() != nullptr
                                                ? Rewrite(content, field->message_type(), replace)
                                                : replace(content);
    if (!replacement) return std::nullopt;
    result.Append(bytes.Subcord(copied, after_tag - copied));
    AppendVarint(result, replacement->size());
    result.Append(*std::move(replacement));
    copied = reader.position();
  }
  result.Append(bytes.Subcord(copied, bytes.size() - copied));
  return result;
}

}  // namespace

std::string Payloads::Add(absl::Cord bytes) {
  const auto index = static_cast<uint32_t>(cords_.size());
  cords_.push_back(std::move(bytes));
  return {reinterpret_cast<const char*>(&index), sizeof index};
}

absl::Cord Payloads::Get(const std::string& ticket) const {
  if (ticket.empty()) return {};
  uint32_t index = 0;
  BITLATHE_CHECK(ticket.size() == sizeof index);
  std::memcpy(&index, ticket.data(), sizeof index);
  BITLATHE_CHECK(index < cords_.size());
  return cords_[index];
}

absl::Cord Encode(const google::protobuf::Message& message, const Payloads& payloads) {
  const auto redeem = [&](const absl::Cord& ticket) { return payloads.Get(std::string(ticket)); };
  std::optional<absl::Cord> bytes =
      Rewrite(Copied(message.SerializeAsString()), message.GetDescriptor(), redeem);
  if (!bytes) BITLATHE_UNREACHABLE();
  return *std::move(bytes);
}

Status Decode(const absl::Cord& bytes, google::protobuf::Message* message, Payloads* payloads) {
  const auto set_aside = [&](const absl::Cord& content) { return Copied(payloads->Add(content)); };
  if (std::optional<absl::Cord> rest = Rewrite(bytes, message->GetDescriptor(), set_aside)) {
    const absl::string_view flat = rest->Flatten();
    if (flat.size() <= INT32_MAX && message->ParseFromArray(flat.data(), static_cast<int>(flat.size()))) {
      return OkStatus();
    }
  }
  return InvalidArgument("the message is not a valid {}", message->GetTypeName());
}

absl::Cord Lend(const std::byte* data, int64_t size, std::shared_ptr<const void> owner) {
  const absl::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (owner == nullptr || size < kMinLentBytes) return absl::Cord(bytes);
  return absl::MakeCordFromExternal(bytes, [owner = std::move(owner)] {});
}

absl::Cord Lend(const Tensor& row_major) {
  BITLATHE_CHECK(row_major.IsRowMajor());
  return Lend(row_major.data(), row_major.type().byte_size(), row_major.owner());
}

void CopyOut(const absl::Cord& bytes, std::byte* destination) {
  for (const absl::string_view piece : bytes.Chunks()) {
    std::memcpy(destination, piece.data(), piece.size());
    destination += piece.size();
  }
}

}  // namespace bitlathe::wire
