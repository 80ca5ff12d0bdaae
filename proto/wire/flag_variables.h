// Environment variables that stand in for flags: BITLATHE_CACHE_DIR for --cache-dir. CLI11's own
// support drops some invalid values silently, and blames the flag for the others.
#pragma once

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <string>

namespace bitlathe::wire {

// For after parsing. Does nothing if the flag was given or the variable is empty. A flag that may be
// repeated takes a list with commas. Throws a CLI::ParseError that names the variable.
inline void ReadVariable(CLI::Option& option) {
  const std::string name =
      "BITLATHE_" + absl::AsciiStrToUpper(absl::StrReplaceAll(option.get_lnames().at(0), {{"-", "_"}}));
  const char* variable = std::getenv(name.c_str());
  // An --env-file that was saved with CRLF leaves the CR in the value.
  const std::string value = CLI::detail::trim_copy(variable != nullptr ? variable : "");
  if (option.count() > 0 || value.empty()) return;
  try {
    if (option.get_items_expected_max() > 1) {
      for (const std::string& item : CLI::detail::split(value, ',')) {
        option.add_result(CLI::detail::trim_copy(item));
      }
    } else {
      option.add_result(value);
    }
    option.run_callback();
  } catch (const CLI::ParseError& error) {
    throw CLI::ValidationError(name, error.what());
  }
}

// Refuses an empty path, which is more likely an unset shell variable than a wish for no protection.
inline std::string CheckNotEmpty(const std::string& path) { return path.empty() ? "expected a file" : ""; }

}  // namespace bitlathe::wire
