// What each elementwise operation computes. The folder and the interpreter both call this.
#pragma once

#include <cstddef>
#include <span>

#include "compiler/ir/op.h"

namespace bitlathe {

// One element. `operand_type` is the type of the last operand.
Bits Evaluate(Op op, DType result_type, DType operand_type, std::span<const Bits> operands);

}  // namespace bitlathe
