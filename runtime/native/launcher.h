// Calls a kernel on its buffers: inline if the work is small, and otherwise in pieces on all cores.
#pragma once

#include <optional>
#include <span>

#include "compiler/eval/helpers.h"
#include "compiler/lower/plan.h"
#include "runtime/threads/thread_pool.h"

namespace bitlathe {

// Thread-safe.
class Launcher : public Helpers {
 public:
  // 0 threads means all cores.
  explicit Launcher(int threads);

  // `functions` and `buffers` follow the plan's order. Returns the check that failed, if any.
  std::optional<KernelFault> Run(const Plan& plan, const Launch& launch,
                                 std::span<const KernelFunction> functions,
                                 std::span<std::byte* const> buffers);

  int threads() const override { return threads_; }
  void ForEach(int64_t count, absl::FunctionRef<void(int64_t)> run_piece) override;

 private:
  void Search(const Plan& plan, const Launch& launch, std::span<const KernelFunction> functions,
              std::span<std::byte* const> buffers);

  const int threads_;
  ThreadPool pool_;
};

}  // namespace bitlathe
