// NumPy's square brackets. An index is one item or a tuple of them.
#pragma once

#include "compiler/frontend/numpy/array.h"
#include "compiler/frontend/numpy/slice_rules.h"

namespace bitlathe::frontend {

// array[index]
StatusOr<Value> GetItem(Context& context, Array& array, const Value& index);

// array[index] = value
Status SetItem(Context& context, Array& array, const Value& index, const Value& value);

// array[index] = combine(array[index], value), for one place after another, as ufunc.at does.
Status CombineItem(Context& context, Array& array, const Value& index, const Value& value, Op combine);

// The view that an assignment to array[index] writes, or null if the index has arrays. An integer from
// bulk data counts as an array.
StatusOr<Array*> ViewToAssign(Context& context, Array& array, const Value& index);

bool IsMask(const Value& index);

// The range that a Python slice object stands for.
StatusOr<Subscript> ToRange(Context& context, const Collection& slice);

}  // namespace bitlathe::frontend
