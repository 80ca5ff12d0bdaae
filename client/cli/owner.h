#pragma once

#include <string>

#include "compiler/base/status.h"

namespace bitlathe::cli {

// The secret under which this user's resident tensors are listed: $BITLATHE_OWNER, or else one that is
// made on first use and kept in $XDG_STATE_HOME/bitlathe/owner.
StatusOr<std::string> OwnerSecret();

}  // namespace bitlathe::cli
