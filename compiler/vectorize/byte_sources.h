// Recognises values that are only loaded bytes in new places. However such a value is spelled, it is one
// shuffle. For bytes that have been widened to uint32:
//
//   before   (x[0] << 16) + (x[1] << 8) | x[2]
//   after    the bytes {x[2], x[1], x[0], zero}, from the lowest up
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "compiler/lower/expr.h"

namespace bitlathe {

// One byte of a load.
struct ByteSource {
  ExprId load;
  int byte;
};

// From the lowest byte up. A byte without a source is zero.
using ByteSources = absl::InlinedVector<std::optional<ByteSource>, 4>;

// The sources of `exprs[id]`, given those of the expressions before it; empty if it computes more.
ByteSources FindByteSources(const std::deque<ScalarExpr>& exprs, ExprId id,
                            std::span<const ByteSources> known);

// Whether the bytes come from several loads, or out of order, so that a shuffle saves arithmetic.
bool IsRearranged(const ByteSources& sources);

}  // namespace bitlathe
