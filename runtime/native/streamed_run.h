// Runs a kernel whose data is far larger than the cache, in strips whose output is streamed.
#pragma once

#include "runtime/native/kernel_call.h"

namespace bitlathe {

// Whether the launch writes enough, in rows that are long enough and have no gaps.
bool SuitsStreaming(const Kernel& kernel, const Launch& launch);

std::optional<KernelFault> RunStreamed(const KernelCall& call);

}  // namespace bitlathe
