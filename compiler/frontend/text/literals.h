// The values of number and string tokens.
#pragma once

#include <string>
#include <string_view>

#include "compiler/frontend/numpy/value.h"

namespace bitlathe::frontend {

StatusOr<Value> NumberLiteral(std::string_view token);

struct StringLiteral {
  std::string content;
  bool is_format = false;  // An f-string.
};

StatusOr<StringLiteral> ReadStringLiteral(std::string_view token);

}  // namespace bitlathe::frontend
