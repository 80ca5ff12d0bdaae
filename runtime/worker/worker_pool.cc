#include "runtime/worker/worker_pool.h"

#include <absl/cleanup/cleanup.h>

#include <utility>

#include "runtime/threads/wait.h"

namespace bitlathe::worker {
namespace {

// So that whatever LLVM accumulates never takes an innocent kernel past the memory limit.
constexpr int64_t kCompilesForEachWorker = 10'000;

}  // namespace

WorkerPool::WorkerPool(std::string cpu, std::string fingerprint, const Limits& limits)
    : cpu_(std::move(cpu)),
      fingerprint_(std::move(fingerprint)),
      limits_(limits),
      free_places_(limits.max_workers) {}

StatusOr<std::unique_ptr<WorkerPool>> WorkerPool::Start(std::string cpu, std::string fingerprint,
                                                        const Limits& limits) {
  std::unique_ptr<WorkerPool> pool(new WorkerPool(std::move(cpu), std::move(fingerprint), limits));
  if (!limits.starts_early) return pool;
  BITLATHE_ASSIGN(pool->free_places_.back(), WorkerProcess::Start(pool->cpu_, pool->fingerprint_, limits));
  return pool;
}

StatusOr<std::string> WorkerPool::Compile(const Kernel& kernel, CodeGenerator::Format format) {
  const std::shared_ptr<const void> turn = limits_.on_queueing();
  std::unique_ptr<WorkerProcess> worker = TakePlace();
  const absl::Cleanup give_back = [&] { GiveBack(std::move(worker)); };
  const std::shared_ptr<const void> memory = limits_.on_compiling();
  // A worker that died while idle says nothing about this kernel.
  if (worker == nullptr || !worker->IsAlive() || worker->answers() >= kCompilesForEachWorker) {
    worker = nullptr;
    BITLATHE_ASSIGN(worker, WorkerProcess::Start(cpu_, fingerprint_, limits_));
  }
  // Held apart, so that any failure ends it.
  std::unique_ptr<WorkerProcess> busy = std::move(worker);
  StatusOr<std::string> output = busy->Ask(static_cast<int64_t>(format), kernel.Serialize(), is_stopping_);
  worker = output.ok() ? std::move(busy) : nullptr;
  return output;
}

std::unique_ptr<WorkerProcess> WorkerPool::TakePlace() {
  std::unique_lock lock(mutex_);
  WaitAtCheckpoints(has_place_, lock, [this] { return !free_places_.empty(); });
  std::unique_ptr<WorkerProcess> worker = std::move(free_places_.back());
  free_places_.pop_back();
  return worker;
}

void WorkerPool::GiveBack(std::unique_ptr<WorkerProcess> worker) {
  const std::scoped_lock lock(mutex_);
  const auto position = worker != nullptr ? free_places_.end() : free_places_.begin();
  free_places_.insert(position, std::move(worker));
  has_place_.notify_one();
}

}  // namespace bitlathe::worker
