#pragma once

#include <span>

#include "compiler/lower/extract_kernel.h"

namespace bitlathe {

// Where many kernels of one plan differ only in literals, as the iterations of a program's own loop
// do, turns those literals into parameters, so that one compile serves them all.
void ShareKernels(std::span<ExtractedKernel> kernels);

}  // namespace bitlathe
