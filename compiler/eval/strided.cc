#include "compiler/eval/strided.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace bitlathe {
namespace {

// The same elements in the same order on as few axes as possible, but at least one.
Tensor Coalesced(const Tensor& source) {
  Shape shape = {1};
  Dims strides = {0};
  for (int axis = 0; axis < source.type().rank(); ++axis) {
    const int64_t extent = source.shape()[axis];
    const int64_t stride = source.strides()[axis];
    if (extent == 1) continue;
    if (shape.back() == 1 || strides.back() == stride * extent) {
      shape.back() *= extent;
      strides.back() = stride;
    } else {
      shape.push_back(extent);
      strides.push_back(stride);
    }
  }
  return {{source.dtype(), shape}, strides, source.data(), source.owner()};
}

template <int kSize>
void ReadRow(const std::byte* from, int64_t stride, std::byte* to, int64_t count) {
  for (int64_t i = 0; i < count; ++i) std::memcpy(to + i * kSize, from + i * stride, kSize);
}

void ReadRow(int size, const std::byte* from, int64_t stride, std::byte* to, int64_t count) {
  if (stride == size) {
    std::memcpy(to, from, count * size);
    return;
  }
  switch (size) {
    case 1: ReadRow<1>(from, stride, to, count); break;
    case 2: ReadRow<2>(from, stride, to, count); break;
    case 4: ReadRow<4>(from, stride, to, count); break;
    default: ReadRow<8>(from, stride, to, count);
  }
}

}  // namespace

Tensor ViewOf(const Tensor& source, const View& view) {
  const Layout layout = Layout{source.shape(), source.strides()}.Viewed(view);
  return {{source.dtype(), layout.shape}, layout.strides, source.data() + layout.offset, source.owner()};
}

Tensor ReshapeOf(const Tensor& source, const Shape& shape) {
  const Tensor runs = Coalesced(source);
  Dims strides(shape.size());
  int run = runs.type().rank() - 1;
  int64_t taken = 1;  // The product of the extents that have been cut from this run.
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; --axis) {
    if (taken == runs.shape()[run] && run > 0) {
      --run;
      taken = 1;
    }
    strides[axis] = runs.strides()[run] * taken;
    taken *= shape[axis];
    if (runs.shape()[run] % taken != 0) {
      const Tensor copy = Tensor::Allocate(runs.type());
      CopyElements(runs, copy);
      return {{source.dtype(), shape}, copy.data(), copy.owner()};
    }
  }
  return {{source.dtype(), shape}, strides, source.data(), source.owner()};
}

void CopyElements(const Tensor& source, const Tensor& destination) {
  constexpr int64_t kShortRow = 8;
  const Shape& shape = source.shape();
  if (source.IsRowMajor() && destination.IsRowMajor()) {
    source.CopyTo(destination);
    return;
  }
  Dims order(shape.size());
  std::iota(order.begin(), order.end(), 0);
  const auto row =
      std::find_if(order.rbegin(), order.rend(), [&](int64_t axis) { return shape[axis] > kShortRow; });
  if (row != order.rend()) std::rotate(order.rbegin(), row, row + 1);
  const View permuted = View::Permute(shape, order);
  ViewOf(source, permuted).CopyTo(ViewOf(destination, permuted));
}

ElementReader::ElementReader(const Tensor& source)
    : source_(Coalesced(source)), index_(source_.type().rank()) {}

const std::byte* ElementReader::Next(int64_t count) {
  const int size = ByteSize(source_.dtype());
  const int64_t stride = source_.strides().back();
  const auto left_in_row = [&] { return source_.shape().back() - index_.back(); };
  if (stride == size && count <= left_in_row()) {
    const std::byte* dense = source_.data() + offset_;
    Advance(count);
    return dense;
  }
  const bool is_splat = stride == 0 && index_.size() == 1;
  if (is_splat && buffer_.size() >= count * size) return buffer_.data();
  buffer_.resize(count * size);
  for (int64_t done = 0; done < count;) {
    const int64_t run = std::min(count - done, left_in_row());
    ReadRow(size, source_.data() + offset_, stride, buffer_.data() + done * size, run);
    Advance(run);
    done += run;
  }
  return buffer_.data();
}

void ElementReader::Advance(int64_t count) {
  for (int axis = static_cast<int>(index_.size()) - 1; axis >= 0; --axis, count = 1) {
    index_[axis] += count;
    offset_ += count * source_.strides()[axis];
    if (index_[axis] < source_.shape()[axis]) return;
    offset_ -= index_[axis] * source_.strides()[axis];
    index_[axis] = 0;
  }
}

}  // namespace bitlathe
