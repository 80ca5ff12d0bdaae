#pragma once

#include "compiler/base/tensor.h"

namespace bitlathe {

// The routine for Op::kTopK. Both tensors are row-major.
void TopKPositions(const Tensor& values, bool largest, const Tensor& positions);

// The memory that it takes for itself.
double TopKScratchBytes(int64_t k);

}  // namespace bitlathe
