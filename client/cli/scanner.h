// Reads the small notations of the command line and of .npy headers, from left to right.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace bitlathe::cli {

// Every method skips white space first.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::string_view rest() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    return rest_;
  }

  bool AtEnd() { return rest().empty(); }

  bool Take(std::string_view token) {
    if (!rest().starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  // Up to the first of these characters, or to the end.
  std::string_view TakeUntil(std::string_view stops) {
    const std::string_view text = rest();
    const std::string_view taken = text.substr(0, text.find_first_of(stops));
    rest_.remove_prefix(taken.size());
    return taken;
  }

  std::optional<int64_t> TakeInteger() {
    const std::string_view text = rest();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (error != std::errc()) return std::nullopt;
    rest_.remove_prefix(end - text.begin());
    return value;
  }

 private:
  std::string_view rest_;
};

}  // namespace bitlathe::cli
