// Attributes, subscripts and imports: how a program reaches one value from another.
#pragma once

#include <string_view>

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

// What an import of this dotted path binds.
StatusOr<Value> Import(Context& context, std::string_view path);

StatusOr<Value> Attribute(Context& context, const Value& object, std::string_view name);

// object[index], and object[index] = value.
StatusOr<Value> Item(Context& context, const Value& object, const Value& index);
Status AssignItem(Context& context, const Value& object, const Value& index, const Value& value);

// From a sequence of pairs.
StatusOr<Value> MakeDict(Context& context, const Value& pairs);

}  // namespace bitlathe::frontend
