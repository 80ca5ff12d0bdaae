// The vectoriser turns a kernel's scalar body into straight-line vector instructions for a block of
// iterations. For uint8 elements and 32-byte registers:
//
//   before   for i < n: s1[i] = s0[i] ^ 7
//   after    for each block of 64 iterations:
//              s1[0:32] = xor(load s0[0:32], {7, 7, ...})
//              s1[32:64] = xor(load s0[32:64], {7, 7, ...})
#pragma once

#include "compiler/vectorize/vector_program.h"

namespace bitlathe {

// Tries each step and lane order, and keeps the cheapest for each iteration.
VectorProgram Vectorize(const Kernel& kernel, const VectorTarget& target);

}  // namespace bitlathe
