// Results whose size comes from the data. It is measured first, and is then an extent like any other.
#pragma once

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

// The narrower of int32 and int64 that holds every index of an axis.
DType IndexTypeFor(int64_t extent);

// Each row-major position of `counts`, as often as its element says. For a mask, those where it is true.
// A negative count fails the request.
StatusOr<NodeId> RepeatedPositions(Context& context, NodeId counts, DType dtype);

}  // namespace bitlathe::frontend
