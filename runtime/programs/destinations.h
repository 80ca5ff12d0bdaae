// Kernels write row-major memory that overlaps nothing, and a caller's destinations need be neither.
#pragma once

#include <span>

#include "compiler/base/buffer_pool.h"
#include "runtime/invocation.h"

namespace bitlathe {

Status CheckDestinations(std::span<const OutputType> outputs, const Tensors& destinations);

// Whether a destination is exactly `input`, and will still hold it when its turn comes to be written. What
// the program leaves of the input unchanged then needs no writing.
bool IsAlias(const Tensors& destinations, int output, const Tensor& input);

// A tensor for each result of the graph: the destination itself where that is safe, and otherwise one that
// has no memory yet.
Tensors PlaceResults(const InPlaceGraph& body, const Operands& operands);

int64_t MissingBytes(const Tensors& results);
Status AllocateMissing(Tensors& results, BufferPool& pool);

// Copies to the destinations what was not computed in them, and gives the program's outputs.
Tensors DeliverResults(const InPlaceGraph& body, const Tensors& results, const Tensors& destinations);

}  // namespace bitlathe
