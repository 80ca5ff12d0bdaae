// The one order in which floats are summed.
#pragma once

#include "compiler/frontend/numpy/builder.h"

namespace bitlathe::frontend {

// The sum over ascending `axes`, which the result drops.
//
// The core's Reduce is strictly sequential, which is neither accurate nor vectorisable, so this is a
// tree of short ones that depends only on the number n of elements summed. Up to 32 are added in
// sequence. Beyond that, in row-major order, they form rows of 32 lanes and a tail:
//
//   1. Each run of 32 rows is added lane by lane, giving one row; this repeats until at most 32
//      rows remain, which are added too. The rows left over at each level are added among
//      themselves, and those sums join the total, the last level's first.
//   2. The 32 lanes are added in sequence.
//   3. The tail is added in sequence, and its sum joins the total.
//
// The error grows with the logarithm of n. 16-bit floats accumulate in float32.
NodeId FloatSum(Builder& graph, NodeId x, const Dims& axes);

}  // namespace bitlathe::frontend
