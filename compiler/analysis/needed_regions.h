// Which part of each node the outputs depend on, found in one pass from the outputs to the inputs.
// For x: uint8[100]:
//
//   t = ~x                         needs x[10:21]
//   return t[10:20] + t[11:21]     needs t[10:21], the least strided box that holds both reads
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/analysis/region.h"
#include "compiler/ir/graph.h"

namespace bitlathe {

// The outputs, and then the checks.
std::vector<NodeId> RootNodes(const Graph& graph);

// For each node, a region that holds every element that `roots` depend on, and that can be computed
// in one piece: a scan's region begins at 0, and a reshape's is a region of its source too.
std::vector<std::optional<Region>> NeededRegions(const Graph& graph, std::span<const NodeId> roots);

// The least such region that holds `region`.
Region Computable(const Graph& graph, const Node& node, Region region);

// What each operand supplies to a region that NeededRegions gave.
using OperandRegions = absl::InlinedVector<std::optional<Region>, 3>;
OperandRegions RegionsOfOperands(const Graph& graph, NodeId id, const Region& region);

// A line for each input: "x[2:9:2, :] (40 of 120 elements)".
std::string DescribeInputRegions(const Graph& graph);

}  // namespace bitlathe
