// Tells the NumberLog, if there is one, of each thing that looks at a Python integer.
//
// Whatever is not known here to be safe for an extent is logged as unsafe, so a new built-in or library
// function needs nothing. A new kind of expression or statement that reads a value needs a call.
#pragma once

#include <string_view>

#include "compiler/frontend/numpy/library.h"

namespace bitlathe::frontend {

void WatchOperator(const Context& context, std::string_view op, const Value& a, const Value& b);

// Of a unary operator, an attribute's name, or empty for the pairs of a dict.
void WatchOperand(const Context& context, std::string_view op, const Value& operand);

void WatchTruth(const Context& context, const Value& value);
void WatchIndex(const Context& context, const Value& object, const Value& index);

// Of a built-in or a library function.
void WatchCall(const Context& context, std::string_view name, const Arguments& arguments);

// The value goes into an array or a string.
void WatchData(const Context& context, const Value& value);

}  // namespace bitlathe::frontend
