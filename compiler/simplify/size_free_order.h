#pragma once

#include "compiler/ir/graph.h"

namespace bitlathe {

// The canonical order hashes sizes, so it may put `a ^ b` one way round for 1000 elements and the other way
// for 1001. This order is the same for graphs that differ only in their large sizes.
Graph InSizeFreeOrder(const Graph& graph);

}  // namespace bitlathe
