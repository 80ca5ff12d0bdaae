// Words refusals: where in a program one arose, or which limit it met.
#pragma once

#include <string>
#include <utility>

#include "compiler/base/status.h"

namespace bitlathe::frontend {

// For one of the ProgramLimits.
template <typename... Args>
Status PastLimit(fmt::format_string<Args...> format, Args&&... args) {
  return absl::ResourceExhaustedError(fmt::format(format, std::forward<Args>(args)...));
}

// Cites the place, unless a look-up that failed while a shape was computed has cited its own.
inline Status At(const std::string& place, const Status& status) {
  const std::string cause(status.message());
  if (status.ok() || cause.starts_with(place)) return status;
  return {status.code(), fmt::format("{}: {}", place, cause)};
}

}  // namespace bitlathe::frontend
