// Kernels write row-major memory that overlaps nothing, and a caller's destinations need be neither.
#pragma once

#include <vector>

#include "runtime/buffer_pool.h"
#include "runtime/call.h"

namespace bitlathe {

// A tensor for each result of the prepared graph: the destination itself where that is safe, and
// otherwise a buffer from the pool.
StatusOr<std::vector<Tensor>> PlaceResults(const Call& call, BufferPool& pool);

// Copies to the destinations what was not computed in them, and fills in the outputs that had none.
void DeliverResults(const std::vector<Tensor>& results, Call& call);

}  // namespace bitlathe
