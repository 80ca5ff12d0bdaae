// The graph that computes only some regions of another's nodes, from only what they need. For x: uint8[100]:
//
//   before   y = x[1:] - x[:-1]                         wanted: y[40:50]
//   after    y = part[1:] - part[:-1]                   part: uint8[11] is x[40:51]
#pragma once

#include <span>
#include <vector>

#include "compiler/analysis/region.h"
#include "compiler/ir/graph.h"

namespace bitlathe {

struct Excerpt {
  NodeId node;
  Region region;
};

// For each node of a graph, whether its value will be supplied, as an input's always is.
using Supplied = std::vector<bool>;

struct Cropped {
  Graph graph;  // It has no outputs yet.
  // What each of its inputs stands for. For part of an iota that is its first element, so that parts which
  // differ only in their place have one graph.
  std::vector<Excerpt> inputs;
  NodeIds values;  // One for each excerpt that was wanted.
};

// The region of each node that a crop computes or is given.
std::vector<std::optional<Region>> RegionsOfCrop(const Graph& graph, const Supplied& supplied,
                                                 std::span<const Excerpt> wanted);

Cropped Crop(const Graph& graph, const Supplied& supplied, std::span<const Excerpt> wanted);

// Node for node.
bool AreSameGraph(const Graph& a, const Graph& b);

}  // namespace bitlathe
