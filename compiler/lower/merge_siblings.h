#pragma once

#include <vector>

#include "compiler/lower/nest.h"

namespace bitlathe {

// Joins nests that run the same loops over the same bytes, so that they share one pass: the arms of
// a stack, or several outputs of one input. No nest may read what another writes.
std::vector<Nest> MergeSiblings(ExprPool* exprs, std::vector<Nest> nests);

}  // namespace bitlathe
