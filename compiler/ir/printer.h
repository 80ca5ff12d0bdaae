// The core IR as text.
#pragma once

#include <string>
#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

// A line for each node and each output. A constant that is one element, alone or broadcast, is
// written where it is used. Source positions are left out, so equal graphs print alike.
//
//   %0 = input "x" : uint8[4, 6]
//   %1 = view %0[3-i, 2*j] : uint8[4, 3]
//   %2 = and %1, 15 : uint8[4, 3]
//   output "low" = %2
std::string Print(const Graph& graph);

// Each node's line, which is empty if it has none.
std::vector<std::string> PrintNodes(const Graph& graph);

}  // namespace bitlathe
