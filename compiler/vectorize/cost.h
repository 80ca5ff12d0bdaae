#pragma once

#include "compiler/vectorize/vector_program.h"

namespace bitlathe {

// Roughly how many simple instructions the innermost loop issues for one block. It only has to rank
// the ways to vectorise one kernel.
double BlockCost(const Kernel& kernel, const VectorProgram& program, const VectorTarget& target);

}  // namespace bitlathe
