// The core IR as a drawing.
#pragma once

#include <string>

#include "compiler/ir/graph.h"

namespace bitlathe {

// A digraph in the DOT language, whose boxes hold the lines that Print gives.
std::string ToGraphviz(const Graph& graph);

}  // namespace bitlathe
