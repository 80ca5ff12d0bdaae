// NumPy 2's rules for types, shapes and axes.
#pragma once

#include <span>
#include <string_view>

#include "compiler/frontend/numpy/value.h"

namespace bitlathe::frontend {

DType Promote(DType a, DType b);

// The type in which arrays and Python numbers meet. A Python number is weak: only its kind counts.
DType ResultType(std::span<const Value> operands);

// The type that a Python number has on its own.
StatusOr<DType> DefaultType(const Value& number);

// `casting` is one of NumPy's rules, such as "same_kind". `from` is an array or a Python number.
Status CheckCast(const Value& from, DType to, std::string_view casting);
Status CheckCast(DType from, DType to, std::string_view casting);

// A Python number as an element. A float is truncated; one that does not fit an integer is refused.
StatusOr<Bits> NumberAsElement(const Value& number, DType dtype);

// "uint8", "u1", ">i2", "f" and the like.
StatusOr<ElementType> ParseElementType(std::string_view text);

// Passes a shape that is valid with any element type, so that no later cast can make it too big.
Status CheckShape(const Shape& shape);

StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b);
bool BroadcastsTo(const Shape& from, const Shape& to);

// Both count a negative axis from the end. The second keeps the order and refuses a repeat.
StatusOr<int> NormalizeAxis(int64_t axis, int rank);
StatusOr<Dims> NormalizeAxes(const Dims& axes, int rank);

// 0, 1, ..., rank - 1.
Dims AllAxes(int rank);
bool HasAxis(const Dims& axes, int axis);

// `shape` with the extent along `axis` replaced by any number of others.
Shape ReplaceAxis(Shape shape, int axis, const Shape& extents);

}  // namespace bitlathe::frontend
