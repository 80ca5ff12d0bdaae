// Selection is not a loop nest, so the interpreter and compiled plans share this routine.
#pragma once

#include "compiler/base/tensor.h"

namespace bitlathe {

// Computes Op::kTopK. Both tensors are row-major. Each value is read once, so another process that
// changes them meanwhile cannot lead it out of bounds.
void TopKPositions(const Tensor& values, bool largest, const Tensor& positions);

// The memory that it takes for itself.
double TopKScratchBytes(int64_t k);

}  // namespace bitlathe
