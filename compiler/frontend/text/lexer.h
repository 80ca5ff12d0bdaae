// Splits program text into Python's tokens.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "compiler/frontend/text/source.h"

namespace bitlathe::frontend {

struct Token {
  enum Kind : uint8_t { kName, kNumber, kString, kOperator, kNewline, kIndent, kDedent, kEnd };

  Kind kind;
  std::string_view text;  // As written: a string has its prefix and quotes.
  Position position;
};

// The tokens point into `source`, and the last is kEnd. There may be as many as a program has steps.
StatusOr<std::vector<Token>> Tokenize(const Source& source, int64_t max_steps);

}  // namespace bitlathe::frontend
