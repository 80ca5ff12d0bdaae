// Any mix of views and reshapes that strides can describe is written in one way, however it was reached.
#pragma once

#include <optional>

#include "compiler/simplify/rewriter.h"

namespace bitlathe {

// Elements, as positions among the row-major elements of `source`.
struct Strided {
  NodeId source;
  Layout layout;
};

// Looks through up to `depth` views and reshapes.
Strided AsStrided(const Rewriter& rewriter, NodeId id, int depth);

// The elements as a view, or failing that a reshape of a view, or failing that a view of such a reshape.
std::optional<NodeId> Read(Rewriter& rewriter, const Strided& elements);

}  // namespace bitlathe
