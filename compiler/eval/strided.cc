#include "compiler/eval/strided.h"

#include <algorithm>
#include <cstring>
#include <numeric>

#include "compiler/analysis/layouts.h"
#include "compiler/base/checkpoint.h"

namespace bitlathe {
namespace {

constexpr int64_t kElementsBetweenCheckpoints = 1 << 16;

Layout LayoutOf(const Tensor& tensor) { return {tensor.shape(), tensor.strides()}; }

Tensor WithLayout(const Tensor& source, const Layout& layout) {
  return {{source.dtype(), layout.shape}, layout.strides, source.data() + layout.offset, source.owner()};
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
  return WithLayout(source, LayoutOf(source).Viewed(view));
}

Tensor ReshapeOf(const Tensor& source, const Shape& shape) {
  if (const std::optional<Layout> layout = Reshaped(LayoutOf(source), shape))
    return WithLayout(source, *layout);
  const Tensor copy = Tensor::Allocate(source.type());
  CopyElements(source, copy);
  return {{source.dtype(), shape}, copy.data(), copy.owner()};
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

ChunkReader::ChunkReader(const Tensor& source)
    : source_(WithLayout(source, Coalesced(LayoutOf(source)))), index_(source_.type().rank()) {}

const std::byte* ChunkReader::Next(int64_t count) {
  read_since_checkpoint_ += count;
  if (read_since_checkpoint_ >= kElementsBetweenCheckpoints) {
    read_since_checkpoint_ = 0;
    Checkpoint();
  }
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

void ChunkReader::Advance(int64_t count) {
  for (int axis = static_cast<int>(index_.size()) - 1; axis >= 0; --axis, count = 1) {
    index_[axis] += count;
    offset_ += count * source_.strides()[axis];
    if (index_[axis] < source_.shape()[axis]) return;
    offset_ -= index_[axis] * source_.strides()[axis];
    index_[axis] = 0;
  }
}

}  // namespace bitlathe
