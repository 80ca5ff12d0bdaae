// The operations that are no loop nests. The interpreter and compiled plans share this code.
#pragma once

#include <span>

#include "compiler/eval/helpers.h"
#include "compiler/ir/node.h"

namespace bitlathe {

// `node` has the trait kRoutine, and gives the operation and its attributes. `result` is row-major, and may
// be the part of the node that a needed region covers. No tensor is empty. Each element of an operand is read
// once, so another process that changes them meanwhile cannot lead a routine out of bounds.
void RunRoutine(const Node& node, std::span<const Tensor> operands, const Tensor& result, Helpers& helpers);

// Whether it first copies an operand that is not row-major.
bool NeedsRowMajorOperands(Op routine);

// The memory that it takes for itself, apart from such a copy.
double RoutineScratchBytes(const Node& node);

}  // namespace bitlathe
