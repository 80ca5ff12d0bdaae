// Says where in a graph a refusal arose.
#pragma once

#include <string>

#include "compiler/base/status.h"

namespace bitlathe::frontend {

// Cites the place, unless a look-up that failed while a shape was computed has cited its own.
inline Status At(const std::string& place, const Status& status) {
  const std::string cause(status.message());
  return status.ok() || cause.starts_with(place) ? status : InvalidArgument("{}: {}", place, cause);
}

}  // namespace bitlathe::frontend
