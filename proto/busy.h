// The refusal of a request that had no effect and may succeed later.
#pragma once

#include <string_view>

#include "compiler/base/status.h"

namespace bitlathe {

// These words are part of the protocol: clients retry on them.
inline constexpr std::string_view kBusyPrefix = "the server is busy: ";

inline Status Busy(std::string_view cause) {
  return absl::ResourceExhaustedError(fmt::format("{}{}", kBusyPrefix, cause));
}

inline bool IsBusy(const Status& status) {
  return absl::IsResourceExhausted(status) && std::string(status.message()).starts_with(kBusyPrefix);
}

}  // namespace bitlathe
