#include "compiler/ir/node.h"

#include <absl/hash/hash.h>

#include <string_view>

namespace bitlathe {
namespace {

std::string_view BytesOf(const Tensor& tensor) {
  return {reinterpret_cast<const char*>(tensor.data()), static_cast<size_t>(tensor.type().byte_size())};
}

// Need not tell all attributes apart: only those that many otherwise equal nodes differ in.
size_t HashAttrs(const Attrs& attrs) {
  if (const auto* input = std::get_if<InputAttrs>(&attrs)) return input->index;
  if (const auto* constant = std::get_if<ConstantAttrs>(&attrs))
    return absl::HashOf(BytesOf(constant->value));
  if (const auto* view = std::get_if<View>(&attrs)) return absl::HashOf(*view);
  if (const auto* range = std::get_if<RequireAttrs>(&attrs))
    return absl::HashOf(range->low, range->high, range->before);
  if (const auto* reduction = std::get_if<ReduceAttrs>(&attrs)) return absl::HashOf(reduction->axes);
  return 0;
}

}  // namespace

bool ConstantAttrs::operator==(const ConstantAttrs& other) const {
  return value.type() == other.value.type() && BytesOf(value) == BytesOf(other.value);
}

bool RequireAttrs::Admits(DType type, Bits bits) const {
  const int64_t value = IntegerValue(type, bits);
  return (value >= 0 || IsSigned(type)) && value >= low && value <= high;
}

Status RequireAttrs::Failure(DType type, Bits bits) const {
  if (IsSigned(type)) return InvalidArgument("{}{}{}", before, IntegerValue(type, bits), after);
  return InvalidArgument("{}{}{}", before, bits, after);
}

size_t Hash(const Node& node) {
  return absl::HashOf(node.op, node.type, node.operands, HashAttrs(node.attrs));
}

}  // namespace bitlathe
