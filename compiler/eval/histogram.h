#pragma once

#include "compiler/base/tensor.h"
#include "compiler/eval/helpers.h"

namespace bitlathe {

// Adds `addend` to the element of the integer vector `totals` that each index names, if it names one. It does
// nothing and returns false unless the indices are adjacent in memory, and many beside the totals.
bool TryCounting(const Tensor& indices, Bits addend, const Tensor& totals, Helpers& helpers);

}  // namespace bitlathe
