// Known bits and ranges of integer and bool nodes.
#pragma once

#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

// What holds for every element of a node. Of a float, nothing is known.
struct ValueFacts {
  Bits known_zeros = 0;
  Bits known_ones = 0;
  __int128 min = 0;  // Inclusive, in the type's own signedness.
  __int128 max = 0;
};

// One entry for each node.
std::vector<ValueFacts> AnalyzeValues(const Graph& graph);

}  // namespace bitlathe
