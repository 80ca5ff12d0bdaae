// The terms of an integer sum in their narrowest form, so that they are added as they widen.
//
//   before   int32(x[0]) * int32(w[0]) + int32(x[1]) * int32(w[1]) + ...
//   after    values {int16(x[0]), int16(x[1]), ...}, factors {int16(w[0]), int16(w[1]), ...}
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "compiler/vectorize/scalar_body.h"

namespace bitlathe {

struct Addends {
  std::vector<ExprId> values;   // Of one type.
  std::vector<ExprId> factors;  // If the terms are products, one for each value. Both are then int16.
  Bits largest;                 // As for WideningSum; for products, of the sum of two.
};

// Nothing unless all terms are products of small integers, or widen one type of integer or bool.
std::optional<Addends> AsAddends(ScalarBody& body, std::span<const ExprId> terms);

}  // namespace bitlathe
