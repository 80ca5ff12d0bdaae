#pragma once

#include "compiler/lower/nest.h"

namespace bitlathe {

struct ExtractedKernel {
  Kernel kernel;
  Launch launch;
};

// Separates a nest's structure from its sizes. Types, operations, literals and the layout of short
// groups are baked into the kernel; extents, row strides and offsets become its arguments.
ExtractedKernel ExtractKernel(const ExprPool& exprs, const Nest& nest);

}  // namespace bitlathe
