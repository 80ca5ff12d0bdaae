// One thread for work that no request waits for.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace bitlathe {

// Thread-safe. Its destruction interrupts the task that is running and drops the rest.
class BackgroundQueue {
 public:
  explicit BackgroundQueue(size_t capacity) : capacity_(capacity) {}

  // False if the queue is full. A task must not throw.
  bool TryPush(std::function<void()> task);

 private:
  void Work(const std::stop_token& stop);

  const size_t capacity_;
  std::mutex mutex_;
  std::condition_variable_any has_task_;
  std::deque<std::function<void()>> tasks_;
  std::jthread thread_;  // Started by the first task.
};

}  // namespace bitlathe
