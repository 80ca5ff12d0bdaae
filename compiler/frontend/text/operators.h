// Python's operators, by their spelling. With an array on either side they are NumPy's functions.
#pragma once

#include <string_view>

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

StatusOr<Value> UnaryOperator(Context& context, std::string_view op, const Value& operand);

// Arithmetic and comparisons, `in` and `is` among them.
StatusOr<Value> BinaryOperator(Context& context, std::string_view op, const Value& a, const Value& b);

// `a op= b`: what the target is then bound to. Arrays and lists change in place.
StatusOr<Value> AugmentedOperator(Context& context, std::string_view op, const Value& a, const Value& b);

// `array[index] op= operand`.
Status AugmentItem(Context& context, std::string_view op, Array& array, const Value& index,
                   const Value& operand);

// The truth of `a op b`.
StatusOr<bool> Holds(Context& context, std::string_view op, const Value& a, const Value& b);

}  // namespace bitlathe::frontend
