// Runs the steps of a plan in order, and holds each temporary only while it is needed.
#pragma once

#include <span>

#include "compiler/base/buffer_pool.h"
#include "runtime/native/launcher.h"

namespace bitlathe {

// `functions` follows the plan's kernels.
Status RunPlan(const Plan& plan, std::span<const KernelFunction> functions, std::span<const Tensor> inputs,
               std::span<const Tensor> outputs, Launcher& launcher, BufferPool& pool);

// The most memory that RunPlan takes at once.
double PeakTemporaryBytes(const Plan& plan);

}  // namespace bitlathe
