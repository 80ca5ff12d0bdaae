// The index map behind every slice, flip, transpose and broadcast.
#pragma once

#include <utility>

#include "compiler/base/shape.h"

namespace bitlathe {

// Result index `i` reads the source at `starts`, plus `axes[j].step * i[j]` along `axes[j].source`
// for each result axis `j`. No two result axes share a source axis, and a source axis that none
// names stays at its start.
struct View {
  static constexpr int kBroadcast = -1;

  struct Axis {
    int source = kBroadcast;
    int64_t step = 0;
    int64_t count = 1;

    bool operator==(const Axis&) const = default;
    template <typename H>
    friend H AbslHashValue(H state, const Axis& axis) {
      return H::combine(std::move(state), axis.source, axis.step, axis.count);
    }
  };

  Dims starts;                        // One for each source axis.
  absl::InlinedVector<Axis, 4> axes;  // One for each result axis.

  static View Identity(const Shape& shape);

  // NumPy's broadcast. The shapes must be compatible.
  static View Broadcast(const Shape& from, const Shape& to);

  // Result axis `j` is source axis `order[j]`.
  static View Permute(const Shape& shape, const Dims& order);

  // `count` elements along one axis, and the whole of the others.
  static View Slice(const Shape& shape, int axis, int64_t start, int64_t count, int64_t step = 1);

  Shape shape() const;

  // Whether every index that it reads lies within `source`.
  bool Fits(const Shape& source) const;

  // Gives an axis of one element step 1, and an empty view starts of 0. A user's step may be as
  // large as int64 allows; after this, no product of steps and strides overflows.
  View Normalized() const;

  // The one view that reads what `outer` reads from this view's result.
  View Then(const View& outer) const;

  bool operator==(const View&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const View& view) {
    return H::combine(std::move(state), view.starts, view.axes);
  }
};

// Where a tensor's elements lie: index `i` is at `offset` plus the sum of `i[j] * strides[j]`.
struct Layout {
  Shape shape;
  Dims strides;
  int64_t offset = 0;

  static Layout RowMajor(const Shape& shape, int64_t unit = 1) {
    return {shape, RowMajorStrides(shape, unit)};
  }

  Layout Viewed(const View& view) const;
};

}  // namespace bitlathe
