#pragma once

#include "compiler/base/tensor.h"
#include "compiler/eval/helpers.h"

namespace bitlathe {

// The routine for Op::kTopK. Both tensors are row-major.
void TopKPositions(const Tensor& values, bool largest, const Tensor& positions, Helpers& helpers);

// The memory that it takes for itself.
double TopKScratchBytes(int64_t k);

}  // namespace bitlathe
