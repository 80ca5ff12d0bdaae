// Loads lanes from a constant table of offsets. Dense, reversed, repeated, strided, packed and
// transposed data all come through here, as wide loads and shuffles. For bytes that widen to uint16:
//
//   before   {x[0], x[1], x[2], x[3], x[5], x[6], x[7], x[8]}
//   after    shuffle(load x[0:16], {0, zero, 1, zero, 2, zero, 3, zero, 5, zero, 6, zero, 7, zero, 8, zero})
//
// No load reaches outside the bytes between the lowest and the highest that the block needs from
// its stream, so a kernel never reads past either end of a buffer.
#pragma once

#include <optional>
#include <span>

#include "compiler/vectorize/vector_builder.h"

namespace bitlathe {

// A lane without an address is zero. Elements of type `stored` are zero-extended to `result`.
InstId ShuffleLoad(VectorBuilder& builder, std::span<const std::optional<Address>> lanes, DType stored,
                   DType result);

}  // namespace bitlathe
