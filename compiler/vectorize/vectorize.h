#pragma once

#include "compiler/vectorize/vector_program.h"

namespace bitlathe {

// Tries each step and lane order, and keeps the cheapest for each iteration.
VectorProgram Vectorize(const Kernel& kernel, const VectorTarget& target);

}  // namespace bitlathe
