// Shapes and tensor types. Every extent is a plain integer.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <string>
#include <utility>

#include "compiler/base/dtype.h"
#include "compiler/base/status.h"

namespace bitlathe {

inline constexpr int kMaxRank = 16;

// Leaves index arithmetic room to add a few offsets in int64.
inline constexpr int64_t kMaxTensorBytes = int64_t{1} << 60;

// One integer for each axis.
using Dims = absl::InlinedVector<int64_t, 4>;
using Shape = Dims;

int64_t ElementCount(const Shape& shape);

// The strides of a row-major array whose elements are `unit` apart.
Dims RowMajorStrides(const Shape& shape, int64_t unit = 1);

// "[1080, 2400]"
std::string ToString(const Dims& dims);

struct TensorType {
  DType dtype = DType::kUint8;
  Shape shape;

  int rank() const { return static_cast<int>(shape.size()); }
  int64_t element_count() const { return ElementCount(shape); }
  int64_t byte_size() const { return element_count() * ByteSize(dtype); }

  bool operator==(const TensorType&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const TensorType& type) {
    return H::combine(std::move(state), type.dtype, type.shape);
  }
};

// "uint8[1080, 2400]"
std::string ToString(const TensorType& type);

// Refuses negative extents, a rank past kMaxRank and sizes past kMaxTensorBytes. The functions
// above do not check for overflow, so a type that a user chose passes through here first.
Status Validate(const TensorType& type);

}  // namespace bitlathe
