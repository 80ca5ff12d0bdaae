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
