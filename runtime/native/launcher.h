// Calls a kernel on its buffers: inline if the work is small, and otherwise in pieces on all cores.
#pragma once

#include <memory>
#include <optional>
#include <span>

#include "compiler/lower/plan.h"

namespace bitlathe {

// Thread-safe.
class Launcher {
 public:
  // 0 threads means all cores.
  explicit Launcher(int threads);
  ~Launcher();

  // `functions` and `buffers` follow the plan's order. Returns the check that failed, if any.
  std::optional<KernelFault> Run(const Plan& plan, const Launch& launch,
                                 std::span<const KernelFunction> functions,
                                 std::span<std::byte* const> buffers);

 private:
  struct Pool;
  std::unique_ptr<Pool> pool_;
};

}  // namespace bitlathe
