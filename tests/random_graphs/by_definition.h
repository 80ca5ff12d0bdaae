// The core IR's meaning, one element at a time, with no regions, strides or array loops.
#pragma once

#include <span>

#include "compiler/ir/graph.h"

namespace bitlathe {

// `earlier` holds the values of the nodes before it. The node is not an input, and no check fails.
Tensor ValueByDefinition(const Node& node, std::span<const Tensor> earlier);

// Whether the elements have the same bits, or are both NaN.
bool SameElements(const Tensor& a, const Tensor& b);

}  // namespace bitlathe
