// Separates a nest's structure from its sizes, so that one compiled kernel serves many shapes.
//
//   before   for i < 70, j < 100: out[100*i + j] = x[640*i + 2*j + 7] >> 4
//   after    kernel: for i < n, j < m: s1[a*i + j] = s0[b*i + 2*j] >> 4
//            launch: n = 70, m = 100, s0 = x + 7, b = 640, s1 = out, a = 100
#pragma once

#include "compiler/lower/nest.h"

namespace bitlathe {

struct ExtractedKernel {
  Kernel kernel;
  Launch launch;
};

// Types, operations, literals and the layout of short groups are baked into the kernel; extents, row
// strides and offsets become its arguments.
ExtractedKernel ExtractKernel(const ExprPool& exprs, const Nest& nest);

}  // namespace bitlathe
