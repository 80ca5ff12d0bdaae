// Horizontal fusion: nests that do not feed each other, but touch the same memory, share one pass over it.
//
//   before   for i < 100: out[2*i] = x[i] & 15
//            for i < 100: out[2*i + 1] = x[i] >> 4
//   after    for i < 100: out[2*i] = x[i] & 15; out[2*i + 1] = x[i] >> 4
#pragma once

#include <vector>

#include "compiler/lower/nest.h"

namespace bitlathe {

// Joins nests that run the same loops over the same bytes: the arms of a stack, or several outputs of
// one input. No nest may read what another writes.
std::vector<Nest> MergeSiblings(ExprPool* exprs, std::vector<Nest> nests);

}  // namespace bitlathe
