// Views, reshapes and traversals of strided tensors.
#pragma once

#include <vector>

#include "compiler/base/tensor.h"
#include "compiler/ir/view.h"

namespace bitlathe {

// These share the source's memory, except for a reshape that strides cannot express. Nothing is empty.
Tensor ViewOf(const Tensor& source, const View& view);
Tensor ReshapeOf(const Tensor& source, const Shape& shape);

// As Tensor::CopyTo, but quick when the last axis is short.
void CopyElements(const Tensor& source, const Tensor& destination);

// Hands out a tensor's elements in row-major order, as dense arrays.
class ChunkReader {
 public:
  static constexpr int64_t kMaxCount = 2048;

  explicit ChunkReader(const Tensor& source);

  // The next `count` elements, which stay valid until the next call.
  const std::byte* Next(int64_t count);

 private:
  void Advance(int64_t count);

  Tensor source_;
  Dims index_;
  int64_t offset_ = 0;
  int64_t read_since_checkpoint_ = 0;
  std::vector<std::byte> buffer_;
};

}  // namespace bitlathe
