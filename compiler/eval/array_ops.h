// The operations that compute, on whole tensors of any strides. No tensor is empty.
#pragma once

#include <span>

#include "compiler/ir/node.h"

namespace bitlathe {

// An axis along which every operand is a broadcast stays a broadcast.
Tensor MapElements(Op op, DType result_type, std::span<const Tensor> operands);

Tensor Progression(DType dtype, int64_t start, int64_t step, int64_t count);
Tensor PackBools(const Tensor& bools);
Tensor GatherElements(const Tensor& source, const Tensor& indices, int axis);
Status CheckRange(const Tensor& values, const RequireAttrs& range);
Tensor ReduceElements(const Tensor& source, const ReduceAttrs& reduction);
Tensor ScanElements(const Tensor& source, const ScanAttrs& scan);

}  // namespace bitlathe
