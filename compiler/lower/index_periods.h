// Finds the nodes that are only arithmetic on `arange`. Once a loop is split by their period they are affine,
// so a look-up by one is an ordinary load:
//
//   before   for i < 800: x[3*i >> 1]
//   after    for g < 400: x[3*g]; x[3*g + 1]
#pragma once

#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

// For each node, a number of steps along any axis after which it has changed by a constant. It is 0 if the
// node is no such arithmetic, might wrap, or has so long a period that splitting would not pay.
std::vector<int64_t> IndexPeriods(const Graph& graph);

// What a node with a period multiplies or divides its one varying operand by.
struct Scaling {
  enum Kind : uint8_t { kProduct, kQuotient, kRemainder };

  Kind kind;
  NodeId operand;
  int64_t amount;
};
std::optional<Scaling> AsScaling(const Graph& graph, const Node& node);

}  // namespace bitlathe
