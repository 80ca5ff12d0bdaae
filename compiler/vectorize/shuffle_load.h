// Loads lanes from a constant table of offsets. Dense, reversed, repeated, strided, packed and
// transposed data all come through here, as wide loads and shuffles.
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
