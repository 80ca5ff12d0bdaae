// Each slice dialect, as a function from a shape and its arguments onto the core's one View.
// All take any int64, and none overflows.
#pragma once

#include <optional>
#include <span>

#include "compiler/ir/view.h"

namespace bitlathe::frontend {

// One item of a basic index.
struct Subscript {
  enum Kind : uint8_t { kRange, kIndex, kNewAxis, kEllipsis };

  Kind kind = kRange;
  std::optional<int64_t> start;  // Of a range; or the index.
  std::optional<int64_t> stop;
  int64_t step = 1;
};

// Python's and NumPy's x[...].
StatusOr<View> BasicIndexView(const Shape& shape, std::span<const Subscript> subscripts);

// ONNX's Slice.
StatusOr<View> OnnxSliceView(const Shape& shape, const Dims& starts, const Dims& ends, const Dims& axes,
                             const Dims& steps);

// Bit i of each belongs to entry i of the lists.
struct StridedSliceMasks {
  uint64_t begin = 0;
  uint64_t end = 0;
  uint64_t ellipsis = 0;
  uint64_t new_axis = 0;
  uint64_t shrink_axis = 0;
};

// TensorFlow's StridedSlice.
StatusOr<View> StridedSliceView(const Shape& shape, const Dims& begin, const Dims& end, const Dims& strides,
                                const StridedSliceMasks& masks);

// TensorFlow's Slice.
StatusOr<View> BeginSizeView(const Shape& shape, const Dims& begin, const Dims& size);

}  // namespace bitlathe::frontend
