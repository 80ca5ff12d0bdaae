#pragma once

#include <span>

#include "compiler/ir/graph.h"
#include "compiler/lower/plan.h"
#include "compiler/lower/too_intricate.h"

namespace bitlathe {

// Fuses a graph into loop nests, for inputs with these byte strides and row-major outputs. A plan can be
// far larger than its graph, so this throws TooIntricate after work that is linear in the graph's size.
Plan Lower(const Graph& graph, std::span<const Dims> input_strides);

}  // namespace bitlathe
