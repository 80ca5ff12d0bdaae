#include "compiler/base/footprint.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace bitlathe {

Footprint FootprintOf(const TensorType& type, const Dims& strides) {
  if (type.element_count() == 0) return {};
  Footprint footprint{0, ByteSize(type.dtype)};
  for (int axis = 0; axis < type.rank(); ++axis) {
    const __int128 reach = __int128{strides[axis]} * (type.shape[axis] - 1);
    (reach < 0 ? footprint.begin : footprint.end) += reach;
  }
  return footprint;
}

bool MayOverlap(const Tensor& a, const Tensor& b) {
  const Footprint first = FootprintOf(a.type(), a.strides());
  const Footprint second = FootprintOf(b.type(), b.strides());
  if (first.empty() || second.empty()) return false;
  const intptr_t apart = reinterpret_cast<intptr_t>(b.data()) - reinterpret_cast<intptr_t>(a.data());
  return first.begin < second.end + apart && second.begin + apart < first.end;
}

StatusOr<Dims> CheckedStrides(const TensorType& type, Dims strides) {
  Dims row_major = RowMajorStrides(type.shape, ByteSize(type.dtype));
  if (strides.empty()) return row_major;
  if (strides.size() != type.shape.size()) {
    return InvalidArgument("{} needs {} strides, not {}", ToString(type), type.rank(), strides.size());
  }
  const Footprint footprint = FootprintOf(type, strides);
  if (footprint.end - footprint.begin > kMaxTensorBytes) {
    return InvalidArgument("{} with strides {} spans more than 2^60 bytes", ToString(type),
                           ToString(strides));
  }
  // That says nothing of a stride that is never taken.
  for (int axis = 0; axis < type.rank(); ++axis) {
    if (footprint.empty() || type.shape[axis] == 1) strides[axis] = row_major[axis];
  }
  return strides;
}

StatusOr<Tensor> ViewOfBytes(const Tensor& bytes, TensorType type, Dims strides, int64_t offset) {
  BITLATHE_ASSIGN(strides, CheckedStrides(type, std::move(strides)));
  const Footprint footprint = FootprintOf(type, strides);
  if (footprint.empty()) offset = 0;
  if (offset + footprint.begin < 0 || offset + footprint.end > bytes.type().byte_size()) {
    return InvalidArgument("{} with strides {} at offset {} reaches outside the {} bytes that are there",
                           ToString(type), ToString(strides), offset, bytes.type().byte_size());
  }
  return Tensor(std::move(type), std::move(strides), bytes.data() + offset, bytes.owner());
}

Dims PackedStrides(const Tensor& tensor) {
  Dims strides = tensor.strides();
  Dims innermost_first(strides.size());
  std::iota(innermost_first.begin(), innermost_first.end(), 0);
  std::ranges::sort(innermost_first, {},
                    [&](int64_t axis) { return std::pair(std::abs(strides[axis]), -axis); });
  int64_t next = ByteSize(tensor.dtype());
  for (const int64_t axis : innermost_first) {
    if (strides[axis] != 0) strides[axis] = std::exchange(next, next * tensor.shape()[axis]);
  }
  return strides;
}

Tensor PackedInto(const Tensor& memory, const Tensor& tensor) {
  Tensor packed(tensor.type(), PackedStrides(tensor), memory.data(), memory.owner());
  tensor.CopyTo(packed);
  return packed;
}

Tensor BytesOf(const Tensor& tensor) {
  const Footprint footprint = FootprintOf(tensor.type(), tensor.strides());
  const auto size = static_cast<int64_t>(footprint.end - footprint.begin);
  return {{DType::kUint8, {size}}, tensor.data() + static_cast<int64_t>(footprint.begin), tensor.owner()};
}

}  // namespace bitlathe
