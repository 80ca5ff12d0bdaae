// Selection is not a loop nest, so the interpreter and compiled plans share this routine.
#pragma once

#include "compiler/base/tensor.h"

namespace bitlathe {

// Computes Op::kTopK. Both tensors are row-major.
void TopKPositions(const Tensor& values, bool largest, const Tensor& positions);

}  // namespace bitlathe
