#include "compiler/base/tensor.h"

#include <bit>
#include <cstring>
#include <new>
#include <utility>

namespace bitlathe {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are little-endian in memory");

constexpr std::align_val_t kCacheLine{64};

template <int kSize>
void CopyRow(const std::byte* from, int64_t from_stride, std::byte* to, int64_t to_stride, int64_t count) {
  if (from_stride == kSize && to_stride == kSize) {
    std::memcpy(to, from, count * kSize);
    return;
  }
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * to_stride, from + i * from_stride, kSize);
}

void CopyAxis(const Tensor& source, const Tensor& destination, int axis, const std::byte* from,
              std::byte* to) {
  const int64_t count = source.shape()[axis];
  const int64_t from_stride = source.strides()[axis];
  const int64_t to_stride = destination.strides()[axis];
  if (axis + 1 == source.type().rank()) {
    constexpr std::array kBySize = {CopyRow<1>, CopyRow<2>, CopyRow<4>, CopyRow<8>};
    const unsigned size = ByteSize(source.dtype());
    kBySize[std::countr_zero(size)](from, from_stride, to, to_stride, count);
    return;
  }
  for (int64_t i = 0; i < count; ++i) {
    CopyAxis(source, destination, axis + 1, from + i * from_stride, to + i * to_stride);
  }
}

}  // namespace

Tensor::Tensor(TensorType type, Dims strides, std::byte* data, std::shared_ptr<const void> owner)
    : type_(std::move(type)), strides_(std::move(strides)), data_(data), owner_(std::move(owner)) {
  BITLATHE_CHECK(strides_.size() == type_.shape.size());
}

Tensor::Tensor(TensorType type, std::byte* data, std::shared_ptr<const void> owner)
    : type_(std::move(type)),
      strides_(RowMajorStrides(type_.shape, ByteSize(type_.dtype))),
      data_(data),
      owner_(std::move(owner)) {}

Tensor Tensor::Allocate(TensorType type) {
  auto* data = static_cast<std::byte*>(::operator new(type.byte_size(), kCacheLine));
  std::shared_ptr<void> owner(data, [](void* memory) { ::operator delete(memory, kCacheLine); });
  return {std::move(type), data, std::move(owner)};
}

Tensor Tensor::Scalar(DType dtype, Bits bits) {
  auto owner = std::make_shared<Bits>(bits);
  auto* data = reinterpret_cast<std::byte*>(owner.get());
  return {{dtype, {}}, data, std::move(owner)};
}

bool Tensor::IsRowMajor() const {
  if (type_.element_count() == 0) return true;
  int64_t expected = ByteSize(dtype());
  for (int axis = type_.rank() - 1; axis >= 0; --axis) {
    if (shape()[axis] > 1 && strides_[axis] != expected) return false;
    expected *= shape()[axis];
  }
  return true;
}

Tensor Tensor::RowMajor() const {
  if (IsRowMajor()) return {type_, data_, owner_};
  Tensor copy = Allocate(type_);
  CopyTo(copy);
  return copy;
}

void Tensor::CopyTo(const Tensor& destination) const {
  BITLATHE_CHECK(destination.type() == type_);
  if (type_.element_count() == 0) return;
  if (IsRowMajor() && destination.IsRowMajor()) {
    std::memcpy(destination.data(), data_, type_.byte_size());
  } else {
    CopyAxis(*this, destination, 0, data_, destination.data());
  }
}

Bits Tensor::At(int64_t position) const { return LoadBits(dtype(), Address(position)); }

void Tensor::Set(int64_t position, Bits bits) const {
  std::memcpy(Address(position), &bits, ByteSize(dtype()));
}

std::byte* Tensor::Address(int64_t position) const {
  int64_t offset = 0;
  for (int axis = type_.rank() - 1; axis >= 0; --axis) {
    offset += position % shape()[axis] * strides_[axis];
    position /= shape()[axis];
  }
  return data_ + offset;
}

Bits LoadBits(DType dtype, const std::byte* address) {
  Bits bits = 0;
  std::memcpy(&bits, address, ByteSize(dtype));
  return dtype == DType::kBool ? Bits{bits != 0} : bits;
}

}  // namespace bitlathe
