#include "proto/wire/parcel.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/message_lite.h>

#include <array>
#include <cstring>
#include <utility>

#include "proto/parsed_size.h"
#include "proto/wire/field_reader.h"

namespace bitlathe::wire {
namespace {

// Below this, a copy costs less than a reference.
constexpr size_t kMinSplicedBytes = 1024;

// A message of at most this size, without its payloads, is not worth measuring.
constexpr size_t kMaxUnmeasuredBytes = 256;

// Payloads are set aside before the message is measured, and each takes about a hundred bytes.
constexpr int kMaxPayloads = 1 << 16;

// An encoded message under construction: flat bytes, and large payloads to go between them.
class Draft {
 public:
  struct Mark {
    size_t flat;
    size_t splices;
    size_t spliced;
  };

  Draft() { flat_.reserve(256); }

  void Copy(FieldReader& reader, uint64_t count) {
    reader.Read(count, [&](std::string_view run, const auto&) { flat_ += run; });
  }

  void Append(std::string_view bytes) { flat_ += bytes; }

  // `payload` must outlive the draft.
  void Append(const Bytes& payload) {
    if (payload.size() < kMinSplicedBytes) {
      for (const Bytes::Piece& piece : payload.pieces()) flat_ += piece.view;
    } else {
      splices_.push_back({flat_.size(), &payload});
      spliced_ += payload.size();
    }
  }

  Mark mark() const { return {flat_.size(), splices_.size(), spliced_}; }

  // Makes everything since `start` the content of one field.
  void Enclose(const Mark& start, uint64_t tag) {
    using google::protobuf::io::CodedOutputStream;
    std::array<uint8_t, 16> header{};
    const uint64_t size = flat_.size() - start.flat + spliced_ - start.spliced;
    const uint8_t* end = CodedOutputStream::WriteVarint64ToArray(
        size, CodedOutputStream::WriteVarint64ToArray(tag, header.data()));
    const size_t length = end - header.data();
    flat_.insert(start.flat, reinterpret_cast<const char*>(header.data()), length);
    for (size_t i = start.splices; i < splices_.size(); ++i) splices_[i].offset += length;
  }

  const std::string& flat() const { return flat_; }

  Bytes Finish() && {
    const auto owner = std::make_shared<const std::string>(std::move(flat_));
    const std::string_view flat = *owner;
    Bytes bytes;
    size_t done = 0;
    for (const auto& [offset, payload] : splices_) {
      bytes.Append(flat.substr(done, offset - done), owner);
      bytes.Append(*payload);
      done = offset;
    }
    bytes.Append(flat.substr(done), owner);
    return bytes;
  }

 private:
  struct Splice {
    size_t offset;
    const Bytes* payload;
  };

  std::string flat_;
  absl::InlinedVector<Splice, 4> splices_;
  size_t spliced_ = 0;
};

// Copies the fields up to `end`, but has `replace` read each payload and draft what stands for it. False if
// they are malformed or it fails. Only a Program nests in itself, which bounds the recursion.
template <typename Replace>
bool Rewrite(FieldReader& reader, uint64_t end, const Schema& schema, Draft& draft, const Replace& replace) {
  FieldReader uncopied = reader;
  while (reader.position() < end) {
    const uint64_t start = reader.position();
    const std::optional<FieldReader::Field> field = reader.Next(end);
    if (!field) return false;
    const Schema::Field kind = schema[field->number()];
    if (!field->is_delimited() || field->size == 0 || !(kind.is_payload || kind.message != nullptr)) {
      reader.Skip(field->size);
      continue;
    }
    draft.Copy(uncopied, start - uncopied.position());
    const Draft::Mark content = draft.mark();
    const uint64_t content_end = reader.position() + field->size;
    if (!(kind.is_payload ? replace(field->size)
                          : Rewrite(reader, content_end, *kind.message, draft, replace))) {
      return false;
    }
    draft.Enclose(content, field->tag);
    uncopied = reader;
  }
  draft.Copy(uncopied, end - uncopied.position());
  return true;
}

}  // namespace

std::string Payloads::Add(Bytes bytes) {
  const auto index = static_cast<uint32_t>(all_.size());
  all_.push_back(std::move(bytes));
  return {reinterpret_cast<const char*>(&index), sizeof index};
}

const Bytes& Payloads::Get(std::string_view ticket) const {
  static const Bytes kNone;
  if (ticket.empty()) return kNone;
  uint32_t index = 0;
  BITLATHE_CHECK(ticket.size() == sizeof index);
  std::memcpy(&index, ticket.data(), sizeof index);
  BITLATHE_CHECK(index < all_.size());
  return all_[index];
}

Bytes EncodeMessage(const google::protobuf::MessageLite& message, const Schema& schema,
                    const Payloads& payloads) {
  const std::string ticketed = message.SerializeAsString();
  const Bytes::Piece whole{ticketed};
  FieldReader reader(&whole);
  Draft draft;
  const auto redeem = [&](uint64_t size) {
    reader.Read(size, [&](std::string_view ticket, const auto&) { draft.Append(payloads.Get(ticket)); });
    return true;
  };
  BITLATHE_CHECK(Rewrite(reader, ticketed.size(), schema, draft, redeem));
  return std::move(draft).Finish();
}

StatusOr<std::shared_ptr<const void>> DecodeMessage(const Bytes& bytes, const Schema& schema,
                                                    const ParsePermitter& permitter,
                                                    google::protobuf::MessageLite* message,
                                                    Payloads* payloads) {
  const auto malformed = [&] {
    return InvalidArgument("the message is not a valid {}", std::string(message->GetTypeName()));
  };
  FieldReader reader(bytes.pieces().data());
  Draft draft;
  int count = 0;
  const auto set_aside = [&](uint64_t size) {
    Bytes payload;
    reader.Read(size, [&](std::string_view run, const auto& owner) { payload.Append(run, owner); });
    if (++count <= kMaxPayloads) draft.Append(payloads->Add(std::move(payload)));
    return count <= kMaxPayloads;
  };
  if (!Rewrite(reader, bytes.size(), schema, draft, set_aside) || draft.flat().size() > INT32_MAX) {
    if (count <= kMaxPayloads) return malformed();
    return absl::ResourceExhaustedError(fmt::format("a message may carry {} tensors or files", kMaxPayloads));
  }
  std::shared_ptr<const void> permit;
  if (permitter && draft.flat().size() > kMaxUnmeasuredBytes) {
    const std::optional<int64_t> overhead = ParsingOverhead(draft.flat(), *schema.type, kMaxTensorBytes);
    if (!overhead) return malformed();
    BITLATHE_ASSIGN(permit, permitter(*overhead + std::ssize(draft.flat())));
  }
  if (!message->ParseFromString(draft.flat())) return malformed();
  return permit;
}

}  // namespace bitlathe::wire
