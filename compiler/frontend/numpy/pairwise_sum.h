// NumPy's pairwise sum of one run of floats.
#pragma once

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

// The sum of each row of a matrix.
//
// Fewer than 8 terms are added in sequence. Up to 128 are a block: eight lanes each add every eighth
// term, the lanes are added as ((0 + 1) + (2 + 3)) + ((4 + 5) + (6 + 7)), and then the terms that fill
// no row of lanes follow in sequence. A longer run is the sum of its halves, cut at a multiple of 8.
//
// That is with 8 `lanes`. With 4, each of those numbers is halved.
//
// All the blocks are summed at once, and then each level of the tree above them, so the number of nodes
// grows with the logarithm of the length. A total of zeros is +0, where NumPy's may be -0.
StatusOr<NodeId> PairwiseSum(Context& context, NodeId rows, int64_t lanes);

}  // namespace bitlathe::frontend
