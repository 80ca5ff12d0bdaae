// Python's built-in functions, and the methods of its own types.
#pragma once

#include <string>
#include <string_view>

#include "compiler/frontend/numpy/library.h"

namespace bitlathe::frontend {

// "len", or a method such as "list.append", whose receiver is the first argument.
bool IsBuiltin(std::string_view name);
StatusOr<Value> CallBuiltin(Context& context, std::string_view name, const Arguments& arguments);

// Python's str, of a string or an integer.
StatusOr<std::string> Spell(Context& context, const Value& value);

// As ToItems, for a loop that in Python would fetch each item only on reaching it.
StatusOr<Values> ItemsToLoopOver(Context& context, const Value& value);

}  // namespace bitlathe::frontend
