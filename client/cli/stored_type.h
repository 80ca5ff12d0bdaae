// An element type as a file holds it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "compiler/base/tensor.h"

namespace bitlathe::cli {

struct StoredType {
  DType dtype;
  bool big_endian = false;
  // For records and complex numbers, as in Argument. A last axis of `units` then holds each one.
  std::string element;
  int64_t units = 0;

  TensorType WithShape(Shape shape) const;
};

// From a name such as "uint16", or from NumPy's notation, such as ">u2".
std::optional<StoredType> ParseStoredType(std::string_view text);

// NumPy's notation for the little-endian type.
std::string TypeString(DType dtype);

// An array with the bytes that its file has.
struct StoredArray {
  Tensor tensor;
  bool big_endian = false;
  std::string element;
};

// Reverses the bytes of each element, in place. The tensor has no gaps.
void SwapBytes(const Tensor& tensor);

}  // namespace bitlathe::cli
