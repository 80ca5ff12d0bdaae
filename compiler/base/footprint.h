// The memory that a strided tensor touches.
#pragma once

#include <cstdint>

#include "compiler/base/tensor.h"

namespace bitlathe {

// Byte offsets from the element at index 0. They are wide enough that no strides overflow them.
struct Footprint {
  __int128 begin = 0;
  __int128 end = 0;

  bool empty() const { return begin == end; }
};

// From the lowest element's first byte to the highest's last. `type` must be valid.
Footprint FootprintOf(const TensorType& type, const Dims& strides);

// Whether the footprints meet, which interleaved tensors do without sharing an element.
bool MayOverlap(const Tensor& a, const Tensor& b);

// A user's strides for a valid type, made safe for index arithmetic. None mean row-major.
StatusOr<Dims> CheckedStrides(const TensorType& type, Dims strides);

// A tensor on `bytes`, a flat uint8 tensor, with its first element at `offset`. The strides and the
// offset may be a user's: a view that reaches outside `bytes` is refused.
StatusOr<Tensor> ViewOfBytes(const Tensor& bytes, TensorType type, Dims strides, int64_t offset);

// Strides with no gaps, under which the axes keep their order in memory and a broadcast stays one. The
// order of a float sum depends on that.
Dims PackedStrides(const Tensor& tensor);

// A copy with those strides, in `memory`, which has the tensor's type.
Tensor PackedInto(const Tensor& memory, const Tensor& tensor);

// The footprint of `tensor`, as a flat uint8 tensor.
Tensor BytesOf(const Tensor& tensor);

}  // namespace bitlathe
