// Peels nests whose stores interleave until they run the same loops, so that they can be merged. Borders, as
// a padding makes, leave them an iteration or two apart.
//
//   before   for i < 100: out[2*i] = a(i)
//            for i < 99: out[2*i + 1] = b(i)
//   after    for i < 99: out[2*i] = a(i)
//            out[198] = a(99)
//            for i < 99: out[2*i + 1] = b(i)
#pragma once

#include <vector>

#include "compiler/lower/nest.h"

namespace bitlathe {

// The loops must have been ordered.
void AlignSiblings(ExprPool* exprs, std::vector<Nest>* nests);

}  // namespace bitlathe
