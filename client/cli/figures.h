// Named results, for people or as JSON.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace bitlathe::cli {

// A double is a time in seconds.
using Figure = std::variant<int64_t, double, bool, std::string>;
using Figures = std::vector<std::pair<std::string, Figure>>;

void Print(const Figures& figures, bool as_json);

// "81.3 us"
std::string FormatSeconds(double seconds);

}  // namespace bitlathe::cli
