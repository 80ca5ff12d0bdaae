#include "runtime/threads/background_queue.h"

#include <sched.h>

#include <utility>

#include "compiler/base/checkpoint.h"

namespace bitlathe {

bool BackgroundQueue::TryPush(std::function<void()> task) {
  const std::scoped_lock lock(mutex_);
  if (tasks_.size() >= capacity_) return false;
  if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { Work(stop); });
  tasks_.push_back(std::move(task));
  has_task_.notify_one();
  return true;
}

void BackgroundQueue::Work(const std::stop_token& stop) {
  // So that waking this thread never takes the core from the request that queued the task.
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
  const CheckpointScope scope([&] { return stop.stop_requested() ? absl::CancelledError() : OkStatus(); });
  while (true) {
    std::unique_lock lock(mutex_);
    has_task_.wait(lock, stop, [this] { return !tasks_.empty(); });
    if (stop.stop_requested()) return;
    const std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace bitlathe
