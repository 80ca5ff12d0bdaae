// Float sums in NumPy's order.
#pragma once

#include <optional>

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

struct FloatSum {
  const Array* source;  // Its layout decides the order.
  NodeId terms;         // Its values, in the type to add in.
  Dims axes;            // Ascending. The result drops them.
  std::optional<NodeId> initial;
  const Array* out = nullptr;
  int64_t lanes = 8;  // Of the pairwise sum. Each part of a complex number has 4.
};

// NumPy visits the axes in the order in which they lie in memory, and adds to each total what its inner
// loop is given: one term if the innermost axis is kept, and otherwise the pairwise sum of a run of them.
// The core's Reduce is strictly sequential, so this order is spelled out, and every evaluator keeps it.
StatusOr<NodeId> InNumPysOrder(Context& context, const FloatSum& sum);

}  // namespace bitlathe::frontend
