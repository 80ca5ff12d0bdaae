// Why one set of sizes cannot share a plan. A longer period between the sizes may cure the first two kinds.
#pragma once

#include "compiler/base/status.h"

namespace bitlathe {

// The program does something with an open extent that can be named.
template <typename... Args>
Status NeedsAFixedExtent(fmt::format_string<Args...> format, Args&&... args) {
  return absl::FailedPreconditionError(fmt::format(format, std::forward<Args>(args)...));
}

// All that is known is that two sizes gave different results.
inline Status Irregular(std::string_view what) {
  return absl::AbortedError(fmt::format("{} change with the open extents in no regular way", what));
}

// No choice of extents helps.
inline Status NotExportable(std::string_view what) {
  return absl::UnimplementedError(
      fmt::format("cannot export: it needs {}, which only the runtime has", what));
}

}  // namespace bitlathe
