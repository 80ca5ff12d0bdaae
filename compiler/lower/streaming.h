// Decides which launches write past the cache, with non-temporal stores. For ~x, with x: uint8[2**25]:
//
//   before   run kernel 0
//   after    run kernel 0, streamed by kernel 1 where aligned
//
// Kernel 1 is kernel 0 with such stores. Where they would not be aligned, the launcher has kernel 0 write
// to a staging area, and streams whole cache lines on from there.
#pragma once

#include <vector>

#include "compiler/lower/plan.h"

namespace bitlathe {

// From here on, little of the output would still be in the cache for its reader.
inline constexpr int64_t kLeastStreamedBytes = int64_t{24} << 20;
inline constexpr int64_t kShortestStreamedRow = 512;

std::vector<int> StoredStreams(const Kernel& kernel);

// Whether the launch writes enough, in rows that are long enough and have no gaps.
bool SuitsStreaming(const Kernel& kernel, const Launch& launch);

// Whether its outputs reach the start of a cache line in the same iterations, given aligned buffers.
bool OutputsAlignTogether(const Kernel& kernel, const Launch& launch);

}  // namespace bitlathe
