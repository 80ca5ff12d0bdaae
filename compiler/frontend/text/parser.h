// Parses a program file.
#pragma once

#include <memory>

#include "compiler/frontend/text/syntax.h"

namespace bitlathe::frontend {

// The module points into `source`.
StatusOr<std::unique_ptr<Module>> ParseModule(const Source& source, int64_t max_steps);

}  // namespace bitlathe::frontend
