#include "client/cli/npy.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <optional>

#include "client/cli/file.h"
#include "client/cli/scanner.h"
#include "client/cli/stored_type.h"

namespace bitlathe::cli {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr size_t kAlignment = 64;

struct Header {
  std::optional<std::string_view> descr;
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
    if (key == "descr") header.descr = scanner.rest().starts_with('[') ? "structured" : TakeString(scanner);
    if (key == "shape") header.shape = TakeShape(scanner);
    if (key == "fortran_order" && scanner.Take("True")) header.fortran_order = true;
    if (key == "fortran_order" && scanner.Take("False")) header.fortran_order = false;
  }
  return header;
}

// Leaves the elements in `bytes`.
StatusOr<std::string_view> TakeHeaderText(std::string_view& bytes) {
  if (!bytes.starts_with(kMagic) || bytes.size() < kMagic.size() + 6) {
    return InvalidArgument("not a .npy file (for a raw file, give its layout: FILE:uint8[1080,2400])");
  }
  const int version = static_cast<uint8_t>(bytes[kMagic.size()]);
  if (version < 1 || version > 3) return InvalidArgument("version {} of .npy is unknown", version);
  bytes.remove_prefix(kMagic.size() + 2);
  const DType size_type = version == 1 ? DType::kUint16 : DType::kUint32;
  const Bits size = LoadBits(size_type, reinterpret_cast<const std::byte*>(bytes.data()));
  bytes.remove_prefix(ByteSize(size_type));
  if (size > bytes.size()) return InvalidArgument("the file ends inside its header");
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  return text;
}

Dims ColumnMajorStrides(TensorType type) {
  std::ranges::reverse(type.shape);
  Dims strides = RowMajorStrides(type.shape, ByteSize(type.dtype));
  std::ranges::reverse(strides);
  return strides;
}

}  // namespace

StatusOr<StoredArray> ParseNpy(const Tensor& file) {
  std::string_view data = AsText(file);
  BITLATHE_ASSIGN(const std::string_view text, TakeHeaderText(data));
  const Header header = ParseHeader(text);
  const std::optional<StoredType> stored = ParseStoredType(header.descr.value_or(""));
  if (header.descr && !stored) {
    return InvalidArgument("its type, '{}', is not a bool, an integer or a float of up to 64 bits",
                           absl::CHexEscape(std::string(*header.descr)));
  }
  if (!stored || !header.shape || !header.fortran_order) return InvalidArgument("its header is damaged");

  const TensorType type{stored->dtype, *header.shape};
  BITLATHE_TRY(Validate(type));
  if (data.size() != type.byte_size()) {
    return InvalidArgument("{} takes {} bytes, but {} follow the header", ToString(type), type.byte_size(),
                           data.size());
  }
  std::byte* const first = file.data() + (AsText(file).size() - data.size());
  const Dims strides =
      *header.fortran_order ? ColumnMajorStrides(type) : RowMajorStrides(type.shape, ByteSize(type.dtype));
  return StoredArray{Tensor(type, strides, first, file.owner()), stored->big_endian};
}

std::string NpyHeader(const TensorType& type) {
  std::string extents;
  for (const int64_t extent : type.shape) extents += fmt::format("{}{}", extents.empty() ? "" : ", ", extent);
  std::string text = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 TypeString(type.dtype), extents, type.rank() == 1 ? "," : "");
  std::string header = std::string(kMagic) + '\1' + '\0';
  const size_t unpadded = header.size() + 2 + text.size() + 1;
  text += std::string((kAlignment - unpadded % kAlignment) % kAlignment, ' ') + '\n';
  header += static_cast<char>(text.size() & 0xFF);
  header += static_cast<char>(text.size() >> 8);
  return header + text;
}

}  // namespace bitlathe::cli
