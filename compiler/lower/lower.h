#pragma once

#include <span>

#include "compiler/ir/graph.h"
#include "compiler/lower/plan.h"

namespace bitlathe {

// Fuses a graph into loop nests, for inputs with these byte strides and row-major outputs.
Plan Lower(const Graph& graph, std::span<const Dims> input_strides);

}  // namespace bitlathe
