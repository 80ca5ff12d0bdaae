// A typed, strided window on memory.
#pragma once

#include <cstddef>
#include <memory>

#include "compiler/base/shape.h"

namespace bitlathe {

// Copies share the memory. The elements need no alignment, and all bytes from the lowest element
// to the highest must be readable, since a vector load may span the gaps.
class Tensor {
 public:
  Tensor() = default;

  // `data` is the element at index 0. Strides are in bytes and may be negative or zero. `owner`
  // keeps the memory alive; it may be null if the caller does that.
  Tensor(TensorType type, Dims strides, std::byte* data, std::shared_ptr<const void> owner);

  // Row-major, on the given memory.
  Tensor(TensorType type, std::byte* data, std::shared_ptr<const void> owner);

  // Row-major and uninitialised.
  static Tensor Allocate(TensorType type);
  static Tensor Scalar(DType dtype, Bits bits);

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  const Dims& strides() const { return strides_; }
  std::byte* data() const { return data_; }
  const std::shared_ptr<const void>& owner() const { return owner_; }

  bool IsRowMajor() const;

  // This tensor if it is row-major, and otherwise a row-major copy.
  Tensor RowMajor() const;

  // Writes the elements into `destination`, which has the same type and any strides.
  void CopyTo(const Tensor& destination) const;

  // The element at a row-major position. A bool reads as 0 or 1.
  Bits At(int64_t position) const;
  void Set(int64_t position, Bits bits) const;

 private:
  std::byte* Address(int64_t position) const;

  TensorType type_;
  Dims strides_;
  std::byte* data_ = nullptr;
  std::shared_ptr<const void> owner_;
};

// Reads one element from unaligned memory. A bool reads as 0 or 1.
Bits LoadBits(DType dtype, const std::byte* address);

}  // namespace bitlathe
