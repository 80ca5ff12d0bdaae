#pragma once

#include <span>
#include <string>

#include "compiler/lower/plan.h"

namespace bitlathe {

// The buffers, the steps and each kernel's body, as text. `remarks` has lines for each kernel.
std::string Print(const Plan& plan, std::span<const std::vector<std::string>> remarks);

}  // namespace bitlathe
