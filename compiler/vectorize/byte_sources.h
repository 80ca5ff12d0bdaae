// Recognises values that are only loaded bytes in new places, such as `low | high << 8`. However
// such a value is spelled, it is one shuffle.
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
ByteSources FindByteSources(const std::deque<Expr>& exprs, ExprId id, std::span<const ByteSources> known);

// Whether the bytes come from several loads, or out of order, so that a shuffle saves arithmetic.
bool IsRearranged(const ByteSources& sources);

}  // namespace bitlathe
