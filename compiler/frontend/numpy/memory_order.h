// The order in which NumPy lays out the axes of a new array. It decides the order of a later float
// sum, and whether a later reshape is a view.
#pragma once

#include <optional>
#include <span>

#include "compiler/frontend/numpy/array.h"

namespace bitlathe::frontend {

// Axes from the outermost in memory to the innermost. It is absent if the strides are not known.
using AxisOrder = std::optional<Dims>;

Dims ColumnMajorOrder(int rank);

// Whether the array is sure to be column-major with no gaps.
bool IsColumnMajor(const Array& array);

// The order in which a ufunc visits `shape`, which the operands broadcast to, and lays out its result.
// Where the operands disagree, row-major wins.
AxisOrder IterationOrder(const Shape& shape, std::span<const Array* const> operands);
AxisOrder IterationOrder(const Array& array);

// That of np.concatenate. Piece `i` is `arrays[i]`, with axes of extent 1 added to give `shapes[i]`.
AxisOrder JoinedOrder(std::span<const Array* const> arrays, std::span<const Shape> shapes);

// order='K': by the size of the strides.
AxisOrder KeptOrder(const Array& array);

// order='A': column-major if the array is, and otherwise row-major.
AxisOrder AnyOrder(const Array& array);

// The order of the axes that are left when `dropped` are removed.
AxisOrder Without(const AxisOrder& order, const Dims& dropped);

// Gives a new array its strides, and returns it. An order of another rank leaves it row-major.
Array* LaidOut(Array* array, const AxisOrder& order);

}  // namespace bitlathe::frontend
