// The reference implementation of the core IR.
#pragma once

#include <span>
#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

// Computes the graph's outputs. `inputs` and `outputs` follow the graph's order and types; inputs
// may have any strides, and outputs are row-major and overlap no input.
Status Interpret(const Graph& graph, std::span<const Tensor> inputs, std::span<const Tensor> outputs);

// The value of one node. Inputs that it does not depend on may be default-constructed.
StatusOr<Tensor> InterpretNode(const Graph& graph, NodeId node, std::span<const Tensor> inputs);

}  // namespace bitlathe
