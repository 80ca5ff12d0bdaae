// Threads that help callers with the pieces of a kernel.
//
// It has no state outside the object, so the child of a fork gets working threads by making another. The
// schedulers of oneTBB and OpenMP belong to the process, and do not survive one.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace bitlathe {

// Thread-safe.
class ThreadPool {
 public:
  // The helpers start with the first job.
  explicit ThreadPool(int helpers) : helper_count_(helpers) {}

  // Calls `run_piece` for each of [first, end), on this thread and on any helper that is free. If pieces
  // throw, so does this, once all have ended.
  void ForEach(int64_t first, int64_t end, absl::FunctionRef<void(int64_t)> run_piece);

 private:
  struct Job;

  void Help(const std::stop_token& stop);
  void Close(Job& job);

  const int helper_count_;
  std::mutex mutex_;
  std::condition_variable_any has_job_;
  std::vector<Job*> open_jobs_;  // The oldest first.
  int64_t jobs_opened_ = 0;
  std::atomic<bool> has_open_job_ = false;
  std::vector<std::jthread> helpers_;  // Last, so that they stop before what they use.
};

}  // namespace bitlathe
