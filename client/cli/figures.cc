#include "client/cli/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

namespace bitlathe::cli {

void Print(const Figures& figures, bool as_json) {
  if (as_json) {
    nlohmann::ordered_json object;
    for (const auto& [name, figure] : figures)
      std::visit([&](const auto& value) { object[name] = value; }, figure);
    fmt::print("{}\n", object.dump());
    return;
  }
  size_t width = 0;
  for (const auto& [name, figure] : figures) width = std::max(width, name.size());
  for (const auto& [name, figure] : figures) {
    const auto* seconds = std::get_if<double>(&figure);
    const auto plain = [](const auto& value) { return fmt::format("{}", value); };
    fmt::print("{:{}}  {}\n", name, width,
               seconds != nullptr ? FormatSeconds(*seconds) : std::visit(plain, figure));
  }
}

std::string FormatSeconds(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.1f} us", seconds * 1e6);
  return seconds < 1 ? fmt::format("{:.2f} ms", seconds * 1e3) : fmt::format("{:.2f} s", seconds);
}

}  // namespace bitlathe::cli
