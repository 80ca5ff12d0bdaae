// Kernels write row-major memory that overlaps nothing, and a caller's destinations need be neither.
#pragma once

#include <vector>

#include "runtime/buffer_pool.h"
#include "runtime/call.h"
#include "runtime/gate.h"

namespace bitlathe {

// A tensor for each result of the prepared graph: the destination itself where that is safe, and
// otherwise one that has no memory yet.
std::vector<Tensor> PlaceResults(const Call& call);

int64_t MissingBytes(const std::vector<Tensor>& results);

// The buffers hold `pass`, since a reply that is read slowly keeps them long after its call.
Status AllocateMissing(std::vector<Tensor>& results, BufferPool& pool, const Gate::Pass& pass);

// Copies to the destinations what was not computed in them, and fills in the outputs that had none.
void DeliverResults(const std::vector<Tensor>& results, Call& call);

}  // namespace bitlathe
