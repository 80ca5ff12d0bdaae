// Python's `is` and isinstance, for the values of program text.
#pragma once

#include <string_view>

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

// Whether two values that are not containers are of one kind and equal, or are one object.
bool IsAlike(const Value& a, const Value& b);

// `a is b`. It is refused where the answer depends on what Python happens to share, as for equal floats.
StatusOr<bool> IsSameObject(Context& context, const Value& a, const Value& b);

// Whether this is the name of a class that isinstance knows, such as "int" or "np.ndarray".
bool IsClass(std::string_view name);

// `classes` is a class, or a tuple of them to any depth.
StatusOr<bool> IsInstance(Context& context, const Value& value, const Value& classes);

}  // namespace bitlathe::frontend
