// Threads that help callers with the pieces of a kernel. Short kernels get them first.
//
// It has no state outside the object, so the child of a fork gets working threads by making another. The
// schedulers of oneTBB and OpenMP belong to the process, and do not survive one.
#pragma once

#include <absl/functional/function_ref.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace bitlathe {

// Thread-safe.
class ThreadPool {
 public:
  using Clock = std::chrono::steady_clock;

  // One kernel's use of the pool. It counts as short until it has lasted kShortTime.
  class Task {
   public:
    explicit Task(ThreadPool& pool);
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;
    ~Task();

    // Calls `run_piece` for each of [first, end), on this thread and on any helper that is free. If pieces
    // throw, so does this, once all have ended.
    void ForEach(int64_t first, int64_t end, absl::FunctionRef<void(int64_t)> run_piece);

    // Whether another has begun lately, while this one ran. Its pieces should then call GiveWay often.
    bool has_rivals() const;

    // If this task is long, lends the calling thread to the short ones, or else stands aside for them.
    void GiveWay();

   private:
    friend class ThreadPool;

    void StopBeingShort();

    ThreadPool& pool_;
    const Clock::time_point start_ = Clock::now();
    std::atomic<bool> is_short_ = true;
  };

  static constexpr std::chrono::milliseconds kShortTime{10};

  // The helpers start with the first job.
  explicit ThreadPool(int helpers) : helper_count_(helpers) {}

 private:
  struct Job;

  void Help(const std::stop_token& stop);
  void HelpWith(Job& job, std::unique_lock<std::mutex>& lock);
  Job* FindShortJob() const;
  bool ServeShortTasks(Clock::time_point until);
  void Close(Job& job);

  const int helper_count_;
  std::atomic<int> short_tasks_ = 0;
  std::atomic<Clock::time_point> latest_start_;
  std::mutex mutex_;
  std::condition_variable_any has_job_;
  std::condition_variable has_short_job_;
  std::vector<Job*> open_jobs_;  // The oldest first.
  int64_t jobs_opened_ = 0;
  std::atomic<bool> has_open_job_ = false;
  std::vector<std::jthread> helpers_;  // Last, so that they stop before what they use.
};

}  // namespace bitlathe
