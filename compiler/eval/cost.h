// What a graph will cost, known before anything is allocated for it.
#pragma once

#include "compiler/ir/graph.h"

namespace bitlathe {

// In floating point, since a program can ask for more than an integer holds.
struct GraphCost {
  // One for each element that an operation computes or combines, or that an output stores. Views are free.
  double work = 0;
  // At least the most memory that the interpreter holds at once, apart from inputs and outputs.
  double interpreter_bytes = 0;
};

GraphCost CostOf(const Graph& graph);

}  // namespace bitlathe
