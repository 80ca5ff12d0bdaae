#include "client/cli/npy.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>

#include "client/cli/file.h"
#include "client/cli/scanner.h"
#include "compiler/frontend/program.h"
#include "proto/wire/utf8.h"

namespace bitlathe::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kAlignment = 64;
constexpr int64_t kMostHeaderBytes = int64_t{1} << 20;

struct Header {
  std::optional<std::string_view> descr;  // A type's code, or a list of fields.
  std::optional<bool> fortran_order;
  std::optional<Shape> shape;
};

std::optional<std::string_view> TakeString(Scanner& scanner) {
  for (const std::string_view quote : {"'", "\""}) {
    if (!scanner.Take(quote)) continue;
    const std::string_view text = scanner.TakeUntil(quote);
    if (scanner.Take(quote)) return text;
  }
  return std::nullopt;
}

// Up to the bracket that closes the first. Names may have brackets in them.
std::optional<std::string_view> TakeList(Scanner& scanner) {
  const std::string_view text = scanner.rest();
  char quote = '\0';
  for (size_t i = 0, depth = 0; i < text.size(); ++i) {
    if (text[i] == '\\') {
      ++i;
    } else if (quote != '\0') {
      if (text[i] == quote) quote = '\0';
    } else if (text[i] == '\'' || text[i] == '"') {
      quote = text[i];
    } else if (text[i] == '[') {
      ++depth;
    } else if (text[i] == ']' && --depth == 0) {
      scanner.Take(text.substr(0, i + 1));
      return text.substr(0, i + 1);
    }
  }
  return std::nullopt;
}

std::optional<Shape> TakeShape(Scanner& scanner) {
  if (!scanner.Take("(")) return std::nullopt;
  Shape shape;
  while (const std::optional<int64_t> extent = scanner.TakeInteger()) {
    shape.push_back(*extent);
    scanner.Take("L");  // Python 2 wrote this.
    if (!scanner.Take(",")) break;
  }
  return scanner.Take(")") ? std::optional(shape) : std::nullopt;
}

// A Python dict. It stops at what it cannot read, and leaves the rest unset.
Header ParseHeader(std::string_view text) {
  Header header;
  Scanner scanner(text);
  for (bool more = scanner.Take("{"); more; more = scanner.Take(",")) {
    const std::optional<std::string_view> key = TakeString(scanner);
    if (!scanner.Take(":")) break;
    if (key == "descr")
      header.descr = scanner.rest().starts_with('[') ? TakeList(scanner) : TakeString(scanner);
    if (key == "shape") header.shape = TakeShape(scanner);
    if (key == "fortran_order" && scanner.Take("True")) header.fortran_order = true;
    if (key == "fortran_order" && scanner.Take("False")) header.fortran_order = false;
  }
  return header;
}

using Take = absl::FunctionRef<StatusOr<Tensor>(int64_t)>;

// As UTF-8.
StatusOr<std::string> ReadHeaderText(Take take) {
  BITLATHE_ASSIGN(const Tensor start, take(std::ssize(kMagic) + 2));
  if (!AsText(start).starts_with(kMagic) || AsText(start).size() < kMagic.size() + 2)
    return InvalidArgument("not a .npy file (for a raw file, give its layout: FILE:uint8[1080,2400])");
  const int version = static_cast<uint8_t>(AsText(start)[kMagic.size()]);
  if (version < 1 || version > 3) return InvalidArgument("version {} of .npy is unknown", version);
  const DType size_type = version == 1 ? DType::kUint16 : DType::kUint32;
  BITLATHE_ASSIGN(const Tensor size_bytes, take(ByteSize(size_type)));
  const bool has_size = size_bytes.type().byte_size() == ByteSize(size_type);
  const auto size = static_cast<int64_t>(has_size ? LoadBits(size_type, size_bytes.data()) : 0);
  BITLATHE_ASSIGN(const Tensor bytes, take(std::min(size, kMostHeaderBytes)));
  if (!has_size || bytes.type().byte_size() < std::min(size, kMostHeaderBytes))
    return InvalidArgument("the file ends inside its header");
  if (size > kMostHeaderBytes)
    return InvalidArgument("its header is past the limit of {} bytes", kMostHeaderBytes);
  if (version == 3) return wire::Utf8Text(AsText(bytes), "its header");
  std::string text;
  for (const uint8_t latin1 : AsText(bytes)) {
    if (latin1 >= 0x80) text += static_cast<char>(0xC0 | latin1 >> 6);
    text += static_cast<char>(latin1 >= 0x80 ? latin1 & 0xBF : latin1);
  }
  return text;
}

StatusOr<StoredType> TypeFor(std::string_view descr) {
  if (descr.starts_with('[')) {
    BITLATHE_ASSIGN(const int64_t size, ElementSize(descr));
    return StoredType{DType::kUint8, false, std::string(descr), size};
  }
  if (const std::optional<StoredType> stored = ParseStoredType(descr)) return *stored;
  return InvalidArgument("its type, '{}', is not a bool, a number of up to 64 bits or a record",
                         absl::CHexEscape(std::string(descr)));
}

// The axis that holds an element's units stays the innermost.
Dims ColumnMajorStrides(TensorType type, size_t rank) {
  std::ranges::reverse(std::span(type.shape).first(rank));
  Dims strides = RowMajorStrides(type.shape, ByteSize(type.dtype));
  std::ranges::reverse(std::span(strides).first(rank));
  return strides;
}

}  // namespace

StatusOr<StoredArray> ReadNpy(Take take) {
  BITLATHE_ASSIGN(const std::string text, ReadHeaderText(take));
  const Header header = ParseHeader(text);
  BITLATHE_ASSIGN(const StoredType stored, TypeFor(header.descr.value_or("u1")));
  if (!header.descr || !header.shape || !header.fortran_order)
    return InvalidArgument("its header is damaged");

  const TensorType type = stored.WithShape(*header.shape);
  BITLATHE_TRY(Validate(type));
  BITLATHE_ASSIGN(const Tensor data, take(type.byte_size()));
  if (data.type().byte_size() < type.byte_size()) {
    return InvalidArgument("{} takes {} bytes, but {} follow the header", ToString(type), type.byte_size(),
                           data.type().byte_size());
  }
  const Dims strides = *header.fortran_order ? ColumnMajorStrides(type, header.shape->size())
                                             : RowMajorStrides(type.shape, ByteSize(type.dtype));
  return StoredArray{Tensor(type, strides, data.data(), data.owner()), stored.big_endian, stored.element};
}

std::string NpyHeader(TensorType type, std::string_view element) {
  const std::string descr = element.empty() ? "'" + TypeString(type.dtype) + "'" : std::string(element);
  if (!element.empty()) type.shape.pop_back();
  std::string text = fmt::format("{{'descr': {}, 'fortran_order': False, 'shape': ({}{}), }}", descr,
                                 fmt::join(type.shape, ", "), type.rank() == 1 ? "," : "");
  const bool is_plain =
      text.size() + kAlignment <= UINT16_MAX && std::ranges::all_of(text, absl::ascii_isascii);
  const size_t size_bytes = is_plain ? 2 : 4;
  std::string header = std::string(kMagic) + (is_plain ? '\1' : '\3') + '\0';
  const size_t unpadded = header.size() + size_bytes + text.size() + 1;
  text += std::string((kAlignment - unpadded % kAlignment) % kAlignment, ' ') + '\n';
  for (size_t byte = 0; byte < size_bytes; ++byte) header += static_cast<char>(text.size() >> 8 * byte);
  return header + text;
}

}  // namespace bitlathe::cli
