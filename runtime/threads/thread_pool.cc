#include "runtime/threads/thread_pool.h"

#include <exception>

#include "compiler/base/stopwatch.h"

namespace bitlathe {
namespace {

// Waking a thread takes as long as several pieces, so one stays awake for about the gap between two calls.
constexpr double kAwakeSeconds = 200e-6;

}  // namespace

struct ThreadPool::Job {
  enum class End : uint8_t { kFront, kBack };

  // The caller works from the front and helpers from the back. Each core then has a run of neighbouring
  // pieces, and much the same run, still in its cache, when the call is repeated.
  void Work(End from) {
    while (unclaimed-- > 0) {
      try {
        run_piece(from == End::kFront ? front++ : --back);
      } catch (const std::exception&) {
        if (!has_failed.exchange(true)) failure = std::current_exception();
      }
    }
  }

  absl::FunctionRef<void(int64_t)> run_piece;
  int64_t front;
  std::atomic<int64_t> back;
  std::atomic<int64_t> unclaimed = back - front;
  std::atomic<int> helpers = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
};

void ThreadPool::ForEach(int64_t first, int64_t end, absl::FunctionRef<void(int64_t)> run_piece) {
  Job job{run_piece, first, end};
  {
    const std::scoped_lock lock(mutex_);
    while (std::ssize(helpers_) < helper_count_) {
      helpers_.emplace_back([this](const std::stop_token& stop) { Help(stop); });
    }
    open_jobs_.push_back(&job);
    ++jobs_opened_;
    has_open_job_ = true;
  }
  for (int64_t woken = 0; woken < helper_count_ && woken + 1 < end - first; ++woken) has_job_.notify_one();
  job.Work(Job::End::kFront);
  Close(job);
  while (job.helpers > 0) std::this_thread::yield();
  if (job.failure) std::rethrow_exception(job.failure);
}

void ThreadPool::Close(Job& job) {
  const std::scoped_lock lock(mutex_);
  std::erase(open_jobs_, &job);
  has_open_job_ = !open_jobs_.empty();
}

void ThreadPool::Help(const std::stop_token& stop) {
  while (true) {
    for (const Stopwatch idle; !has_open_job_ && idle.Elapsed() < kAwakeSeconds;) std::this_thread::yield();
    std::unique_lock lock(mutex_);
    if (open_jobs_.empty()) {
      // A job that is over before this thread has woken still starts another spell awake.
      const int64_t seen = jobs_opened_;
      if (!has_job_.wait(lock, stop, [&] { return jobs_opened_ != seen; })) return;
      if (open_jobs_.empty()) continue;
    }
    Job& job = *open_jobs_.front();
    ++job.helpers;
    lock.unlock();
    job.Work(Job::End::kBack);
    Close(job);
    --job.helpers;
  }
}

}  // namespace bitlathe
