// Lets one compile serve kernels that differ only in literals, as the iterations of a program's own loop do.
//
//   before   nine kernels: s1[i] = s0[i] ^ 1, s1[i] = s0[i] ^ 2, ..., s1[i] = s0[i] ^ 9
//   after    one kernel: s1[i] = s0[i] ^ p0, launched with p0 = 1, 2, ..., 9
#pragma once

#include <span>

#include "compiler/lower/extract_kernel.h"

namespace bitlathe {

// Turns the literals that differ into parameters, where a plan has many such variants of one kernel.
void ShareKernels(std::span<ExtractedKernel> kernels);

}  // namespace bitlathe
