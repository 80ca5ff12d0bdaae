// Arithmetic on Python's own bools, ints and floats.
#pragma once

#include <string_view>

#include "compiler/frontend/numpy/value.h"

namespace bitlathe::frontend {

StatusOr<Value> NumberArithmetic(std::string_view op, const Value& a, const Value& b);

// `op` is one of the six comparisons. An int and a float compare exactly.
bool CompareNumbers(std::string_view op, const Value& a, const Value& b);

}  // namespace bitlathe::frontend
