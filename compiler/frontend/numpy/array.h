// NumPy's mutable arrays, which share memory, on top of a graph whose values never change.
//
// An array either owns its memory or is a view of a parent. Writing to a view writes to each
// ancestor in turn, which gives the owner a new node; any other view is derived afresh when it is
// next read. The strides decide a float sum's order and whether a reshape is a view, so they are tracked.
// Where they are not known the result is a copy that "may share" with its source: a write to one
// makes the other unreadable, so a program gets NumPy's result or a refusal.
#pragma once

#include <optional>
#include <vector>

#include "compiler/frontend/numpy/value.h"
#include "compiler/ir/node.h"

namespace bitlathe::frontend {

class Context;

// What an owner and all its views have in common.
struct Memory {
  int version = 0;  // Counts the writes.
  std::vector<Memory*> may_share;
  bool in_doubt = false;  // Something that may share it has been written.
};

struct Array {
  TensorType type;
  bool big_endian = false;  // The node holds the values, whatever their order in NumPy's memory.
  bool is_scalar = false;   // A NumPy scalar, which is immutable: `+=` makes a new one.
  bool read_only = false;
  std::optional<Dims> strides;  // In bytes, as NumPy would have them.
  int64_t offset = 0;           // Of the first element, in bytes from that of the owner.

  Memory* memory = nullptr;
  Array* parent = nullptr;
  // The part of the parent that this is. If absent, it is all the parent's bytes in another type or shape.
  std::optional<View> view;

  NodeId node = 0;  // The value as of `version`. Use Read.
  int version = 0;

  DType dtype() const { return type.dtype; }
  ElementType element_type() const { return {type.dtype, big_endian}; }
  const Shape& shape() const { return type.shape; }
  int rank() const { return type.rank(); }

  // Whether results that NumPy lays out "like" this array are sure to be row-major.
  bool HasRowMajorOrder() const;
  // Whether it is sure to be row-major with no gaps.
  bool IsContiguous() const;
  // Whether every element starts at a multiple of its size, given that the owner's first does.
  bool IsAligned() const;
};

// A row-major array with memory of its own. In the second, rank 0 gives a NumPy scalar.
Array* NewArray(Context& context, NodeId node, bool big_endian = false);
Array* NewResult(Context& context, NodeId node, bool big_endian = false);

// For a new array that NumPy may lay out in another order than row-major.
void ForgetLayout(Array& array);

void MarkMayShare(Array& a, Array& b);

StatusOr<NodeId> Read(Context& context, Array& array);

// `value` has the array's type and shape.
Status Write(Context& context, Array& array, NodeId value);

StatusOr<Array*> ViewOf(Context& context, Array& array, const View& view);

// The same bytes as elements of another type; `shape` differs from the array's only in its last extent.
StatusOr<Array*> BytesOf(Context& context, Array& array, ElementType type, const Shape& shape);

// A view where NumPy's reshape makes one, and otherwise a copy.
StatusOr<Array*> Reshaped(Context& context, Array& array, const Shape& shape);

// The array itself if it is row-major with no gaps, and otherwise a copy.
StatusOr<Array*> Contiguous(Context& context, Array& array);

}  // namespace bitlathe::frontend
