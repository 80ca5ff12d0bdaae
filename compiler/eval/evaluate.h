// What each elementwise operation computes. The folder and the interpreter both call this.
#pragma once

#include <cstddef>
#include <span>

#include "compiler/ir/op.h"

namespace bitlathe {

// One element. `operand_type` is the type of the last operand.
Bits Evaluate(Op op, DType result_type, DType operand_type, std::span<const Bits> operands);

// The same over dense arrays, which need no alignment. Any nonzero bool operand is true. An
// associative operation goes in order, so a result that lies ahead of an operand makes a running total.
using ArrayFunction = void (*)(const std::byte* const* operands, std::byte* result, int64_t count);
ArrayFunction ArrayFunctionFor(Op op, DType result_type, DType operand_type);

}  // namespace bitlathe
