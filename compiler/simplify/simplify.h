// The simplifier folds constants, applies identities, composes views and narrows types, until nothing
// changes. For x: uint8[10]:
//
//   before   (x.reshape(2, 5) // 16 % 4)[:, 4]
//   after    (x[4::5] >> 4) & 3
//
// docs/simplifier.md lists the rewrites, and says why they end.
#pragma once

#include <map>
#include <string>

#include "compiler/ir/graph.h"

namespace bitlathe {

// How often each rule fired, by name.
using RuleCounts = std::map<std::string, int>;

// A canonical graph with the same inputs, the same output bits and no dead nodes.
Graph Simplify(const Graph& graph, RuleCounts* fired = nullptr);

}  // namespace bitlathe
