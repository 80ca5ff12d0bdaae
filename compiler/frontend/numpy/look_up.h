// Picking elements by indices that are computed at run time.
#pragma once

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

// Indices in [0, extent), from ones that may count from the end. Any other fails the request, or is
// refused now if it is constant. `axis` is for the message.
StatusOr<NodeId> CheckedIndices(Context& context, NodeId indices, int axis, int64_t extent);

// np.take, for checked indices: their axes replace `axis`.
StatusOr<NodeId> TakeChecked(Builder& graph, NodeId source, NodeId indices, int axis);

// Graph::Scatter, for any type and any number of updates. Bools combine as 0 and 1.
NodeId Scattered(Builder& graph, NodeId base, NodeId indices, NodeId updates, ScatterAttrs how);

}  // namespace bitlathe::frontend
