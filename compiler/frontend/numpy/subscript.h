// NumPy's square brackets. An index is one item or a tuple of them.
#pragma once

#include "compiler/frontend/numpy/array.h"
#include "compiler/frontend/numpy/slice_rules.h"

namespace bitlathe::frontend {

// array[index]
StatusOr<Value> GetItem(Context& context, Array& array, const Value& index);

// array[index] = value
Status SetItem(Context& context, Array& array, const Value& index, const Value& value);

// The range that a Python slice object stands for.
StatusOr<Subscript> ToRange(Context& context, const Collection& slice);

}  // namespace bitlathe::frontend
