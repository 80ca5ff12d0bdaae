// Finds the reductions that their first hit decides, so that the rest of the loop need not run.
//
//   before   for i < n: found |= x[i] == 7
//   after    for each of some growing parts, until found: for i in part: found |= x[i] == 7
//
// They are `any`, `all`, and the position of the first element that passes a test.
#pragma once

#include <optional>

#include "compiler/lower/plan.h"

namespace bitlathe {

// For such a search, the total of a part that has no hit.
std::optional<Bits> TotalWithoutAHit(const Kernel& kernel, const Launch& launch);

}  // namespace bitlathe
