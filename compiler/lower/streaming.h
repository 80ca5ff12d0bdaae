// Decides which launches write past the cache.
#pragma once

#include <vector>

#include "compiler/lower/plan.h"

namespace bitlathe {

std::vector<int> StoredStreams(const Kernel& kernel);

// Whether the launch writes enough, in rows that are long enough and have no gaps.
bool SuitsStreaming(const Kernel& kernel, const Launch& launch);

// Whether its outputs reach the start of a cache line in the same iterations, given aligned buffers.
bool OutputsAlignTogether(const Kernel& kernel, const Launch& launch);

}  // namespace bitlathe
