// Runs a kernel whose output is far larger than the cache, without reading that output first.
#pragma once

#include "runtime/native/kernel_call.h"

namespace bitlathe {

// `aligned` is the kernel's form with streaming stores of its own, or null. It takes the part of
// each row where all outputs are aligned; the rest goes in strips through a StreamingOutput.
std::optional<KernelFault> RunStreamed(const KernelCall& call, KernelFunction aligned);

}  // namespace bitlathe
