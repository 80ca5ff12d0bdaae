#include "client/cli/stored_type.h"

#include <algorithm>

namespace bitlathe::cli {
namespace {

// "u2". NumPy has no bfloat16 of its own, and saves ml_dtypes' as two opaque bytes.
std::string KindAndSize(DType dtype) {
  char kind = IsSigned(dtype) ? 'i' : 'u';
  if (dtype == DType::kBool) kind = 'b';
  if (IsFloat(dtype)) kind = dtype == DType::kBfloat16 ? 'V' : 'f';
  return fmt::format("{}{}", kind, ByteSize(dtype));
}

}  // namespace

std::optional<StoredType> ParseStoredType(std::string_view text) {
  const bool big_endian = text.starts_with('>');
  if (text.find_first_of("<>|=") == 0) text.remove_prefix(1);
  for (const DType part : {DType::kFloat32, DType::kFloat64}) {
    const std::string code = fmt::format("c{}", 2 * ByteSize(part));
    if (text == code || text == fmt::format("complex{}", 2 * BitWidth(part)))
      return StoredType{part, big_endian, fmt::format("'{}{}'", big_endian ? '>' : '<', code), 2};
  }
  for (const DType dtype : kAllDTypes) {
    if (text == DTypeName(dtype) || text == KindAndSize(dtype)) return StoredType{dtype, big_endian};
  }
  return std::nullopt;
}

TensorType StoredType::WithShape(Shape shape) const {
  if (!element.empty()) shape.push_back(units);
  return {dtype, std::move(shape)};
}

std::string TypeString(DType dtype) {
  return (ByteSize(dtype) == 1 || dtype == DType::kBfloat16 ? "|" : "<") + KindAndSize(dtype);
}

void SwapBytes(const Tensor& tensor) {
  const int size = ByteSize(tensor.dtype());
  std::byte* const end = tensor.data() + tensor.type().byte_size();
  for (std::byte* element = tensor.data(); element != end; element += size)
    std::reverse(element, element + size);
}

}  // namespace bitlathe::cli
