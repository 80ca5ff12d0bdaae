// Turns a sum of single bits back into the fields that they came from. For a byte x:
//
//   before   (x & 16 != 0) * 1 + (x & 32 != 0) * 2 + (x & 64 != 0) * 4 + (x & 128 != 0) * 8
//   after    x >> 4
//
// It runs after unrolling, which is what makes literals of the masks and the weights.
#pragma once

#include "compiler/lower/nest.h"

namespace bitlathe {

void JoinBits(ExprPool* exprs, Nest* nest);

}  // namespace bitlathe
