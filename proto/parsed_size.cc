#include "proto/parsed_size.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <limits>

namespace bitlathe {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::io::CodedInputStream;
using Wire = google::protobuf::internal::WireFormatLite;

constexpr int64_t kMessageBytes = 256;
constexpr int64_t kStringBytes = 64;
constexpr int64_t kNumberBytes = 16;  // A list that grows by doubling has room to spare.

bool HoldsVarints(const FieldDescriptor& field) {
  return field.is_packable() &&
         Wire::WireTypeForFieldType(static_cast<Wire::FieldType>(field.type())) == Wire::WIRETYPE_VARINT;
}

// Takes the cost from `left`, and says whether the bytes were well formed as far as that lasted.
bool Charge(std::string_view bytes, const Descriptor& type, int depth, int64_t& left) {
  if (depth > CodedInputStream::GetDefaultRecursionLimit()) return false;
  CodedInputStream in(reinterpret_cast<const uint8_t*>(bytes.data()), static_cast<int>(bytes.size()));
  while (left >= 0 && in.CurrentPosition() < bytes.size()) {
    const uint32_t tag = in.ReadTag();
    if (Wire::GetTagWireType(tag) != Wire::WIRETYPE_LENGTH_DELIMITED) {
      if (Wire::GetTagWireType(tag) == Wire::WIRETYPE_START_GROUP || !Wire::SkipField(&in, tag)) return false;
      left -= kNumberBytes;
      continue;
    }
    int size = 0;
    if (!in.ReadVarintSizeAsInt(&size) || !in.Skip(size)) return false;
    const std::string_view content = bytes.substr(in.CurrentPosition() - size, size);
    const FieldDescriptor* field = type.FindFieldByNumber(Wire::GetTagFieldNumber(tag));
    const Descriptor* inner = field == nullptr ? nullptr : field->message_type();
    left -= inner != nullptr ? kMessageBytes : kStringBytes;
    if (inner != nullptr && !Charge(content, *inner, depth + 1, left)) return false;
    if (field != nullptr && HoldsVarints(*field))
      left -= kNumberBytes * std::ranges::count_if(content, [](char byte) { return (byte & 0x80) == 0; });
  }
  return true;
}

}  // namespace

std::optional<int64_t> ParsingOverhead(std::string_view bytes, const Descriptor& type, int64_t limit) {
  int64_t left = limit;
  if (bytes.size() > std::numeric_limits<int>::max() || !Charge(bytes, type, 0, left)) return std::nullopt;
  return limit - left;
}

}  // namespace bitlathe
