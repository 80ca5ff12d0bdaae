#pragma once

#include "compiler/base/tensor.h"

namespace bitlathe {

// The routine for Op::kPositions. A count that is negative as an int64 is 0.
void RepeatPositions(const Tensor& counts, const Tensor& positions);

}  // namespace bitlathe
