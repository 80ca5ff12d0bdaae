// A program file's text, and how messages point into it.
#pragma once

#include <string>
#include <string_view>

#include "compiler/base/status.h"

namespace bitlathe::frontend {

// Both count from 1. Columns count characters, not bytes.
struct Position {
  int line = 0;
  int column = 0;
};

class Source {
 public:
  // Drops a byte-order mark and turns every kind of line ending into "\n".
  Source(std::string_view text, std::string_view file_name);

  std::string_view text() const { return text_; }
  std::string_view file_name() const { return file_name_; }

  // "file:line:column: cause", and then the offending line.
  Status Refusal(Position position, std::string_view cause,
                 absl::StatusCode code = absl::StatusCode::kInvalidArgument) const;

 private:
  std::string text_;
  std::string file_name_;
};

// Whether a byte of UTF-8 begins a character.
constexpr bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

}  // namespace bitlathe::frontend
