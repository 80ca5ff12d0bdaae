// Proves that along its open axes a graph only repeats itself.
//
// Concatenations and assignments cut an axis into pieces, and within a piece the elements are computed by
// a pattern that repeats with some period:
//
//     np.concatenate([x[:1], np.stack([x, y], axis=-1).ravel()])      x | x y x y ... x y
//
// If a step of any variable adds whole periods to the pieces, and no cut passes another, then a smaller
// instance of the graph is a larger one with repetitions taken out. Whatever the simplifier and lowering
// conclude about an element of the large instance then holds for its counterpart in the small one, so
// the large one's kernels serve, with shorter loops.
#pragma once

#include <vector>

#include "compiler/export/open_graph.h"

namespace bitlathe {

struct Repetition {
  // The proof holds wherever none of these is negative.
  std::vector<Polynomial> guards;
  // The range of a sum along an open axis depends on the extent, so nothing may be concluded from it.
  bool may_simplify = true;
};

// Refuses a graph for which there is no such proof.
StatusOr<Repetition> ProveRepetition(const OpenGraph& graph, const SamplePoints& points);

}  // namespace bitlathe
