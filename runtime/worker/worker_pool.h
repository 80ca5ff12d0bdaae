// Runs the code generator in other processes. LLVM can neither be cancelled nor made to survive a fatal
// error, so nothing less contains it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "compiler/codegen/code_generator.h"
#include "runtime/worker/worker_process.h"

namespace bitlathe::worker {

// Thread-safe.
class WorkerPool {
 public:
  static StatusOr<std::unique_ptr<WorkerPool>> Start(std::string cpu, std::string fingerprint,
                                                     const Limits& limits);

  // Waits for a free worker at checkpoints. Once begun, a compile goes on whatever becomes of its caller,
  // since others will want its result, or its failure.
  StatusOr<std::string> Compile(const Kernel& kernel, CodeGenerator::Format format);

  // Abandons the compiles that are under way.
  void Stop() { is_stopping_ = true; }

 private:
  WorkerPool(std::string cpu, std::string fingerprint, const Limits& limits);

  std::unique_ptr<WorkerProcess> TakePlace();
  void GiveBack(std::unique_ptr<WorkerProcess> worker);

  const std::string cpu_;
  const std::string fingerprint_;
  const Limits limits_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::condition_variable has_place_;
  // Null for a place that has no process. The last is taken first.
  std::vector<std::unique_ptr<WorkerProcess>> free_places_;
};

}  // namespace bitlathe::worker
