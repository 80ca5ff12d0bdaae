#include "compiler/base/shape.h"

#include <fmt/format.h>

#include <algorithm>

namespace bitlathe {

int64_t ElementCount(const Shape& shape) {
  int64_t count = 1;
  for (int64_t extent : shape) count *= extent;
  return count;
}

Dims RowMajorStrides(const Shape& shape, int64_t unit) {
  Dims strides(shape.size());
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    strides[axis] = unit;
    unit *= shape[axis];
  }
  return strides;
}

std::string ToString(const Dims& dims) { return fmt::format("[{}]", fmt::join(dims, ", ")); }

std::string ToString(const TensorType& type) {
  return fmt::format("{}{}", DTypeName(type.dtype), ToString(type.shape));
}

Status Validate(const TensorType& type) {
  if (type.rank() > kMaxRank)
    return InvalidArgument("rank {} is past the limit of {}", type.rank(), kMaxRank);
  int64_t bytes = ByteSize(type.dtype);
  for (int64_t extent : type.shape) {
    if (extent < 0) return InvalidArgument("{} has a negative extent", ToString(type));
    // An empty axis excuses nothing: the other extents still multiply into strides.
    if (__builtin_mul_overflow(bytes, std::max<int64_t>(extent, 1), &bytes) || bytes > kMaxTensorBytes) {
      return InvalidArgument("{} is too big: the limit is 2^60 bytes", ToString(type));
    }
  }
  return OkStatus();
}

}  // namespace bitlathe
