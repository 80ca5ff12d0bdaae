#include "runtime/threads/thread_pool.h"

#include <algorithm>
#include <exception>

#include "compiler/base/stopwatch.h"

namespace bitlathe {
namespace {

// Waking a thread takes as long as several pieces, so one stays awake for about the gap between two calls.
constexpr double kAwakeSeconds = 200e-6;

// Where one short call has come, more are expected for this long.
constexpr auto kRivalryTime = std::chrono::seconds(2);
constexpr auto kPollTime = std::chrono::milliseconds(1);
// Short tasks that never let up leave a long one a fifth of its threads' time.
constexpr auto kLongestWait = std::chrono::milliseconds(40);
constexpr auto kTurnAfterWait = std::chrono::milliseconds(10);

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

  const Task& task;
  absl::FunctionRef<void(int64_t)> run_piece;
  int64_t front;
  std::atomic<int64_t> back;
  std::atomic<int64_t> unclaimed = back - front;
  std::atomic<int> helpers = 0;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
};

ThreadPool::Task::Task(ThreadPool& pool) : pool_(pool) {
  ++pool_.short_tasks_;
  pool_.latest_start_ = start_;
}

ThreadPool::Task::~Task() { StopBeingShort(); }

void ThreadPool::Task::StopBeingShort() {
  if (is_short_.exchange(false)) --pool_.short_tasks_;
}

void ThreadPool::Task::ForEach(int64_t first, int64_t end, absl::FunctionRef<void(int64_t)> run_piece) {
  Job job{*this, run_piece, first, end};
  {
    const std::scoped_lock lock(pool_.mutex_);
    while (std::ssize(pool_.helpers_) < pool_.helper_count_) {
      pool_.helpers_.emplace_back([pool = &pool_](const std::stop_token& stop) { pool->Help(stop); });
    }
    pool_.open_jobs_.push_back(&job);
    ++pool_.jobs_opened_;
    pool_.has_open_job_ = true;
  }
  for (int64_t woken = 0; woken < pool_.helper_count_ && woken + 1 < end - first; ++woken) {
    pool_.has_job_.notify_one();
    if (is_short_) pool_.has_short_job_.notify_one();
  }
  job.Work(Job::End::kFront);
  pool_.Close(job);
  for (; job.helpers > 0; std::this_thread::yield()) GiveWay();
  if (job.failure) std::rethrow_exception(job.failure);
}

bool ThreadPool::Task::has_rivals() const {
  const Clock::time_point latest = pool_.latest_start_;
  return latest > start_ && Clock::now() - latest < kRivalryTime;
}

void ThreadPool::Task::GiveWay() {
  thread_local Clock::time_point own_turn_ends;
  const Clock::time_point now = Clock::now();
  if (now - start_ < kShortTime) return;
  StopBeingShort();
  if (now < own_turn_ends || !has_rivals()) return;
  // A short call also needs a core on its way to and from its kernel, where the pool cannot see it.
  std::this_thread::yield();
  if (!pool_.ServeShortTasks(now + kLongestWait)) own_turn_ends = Clock::now() + kTurnAfterWait;
}

// False if there are still some at `until`.
bool ThreadPool::ServeShortTasks(Clock::time_point until) {
  while (short_tasks_ > 0) {
    if (Clock::now() > until) return false;
    std::unique_lock lock(mutex_);
    if (Job* job = FindShortJob()) {
      HelpWith(*job, lock);
    } else {
      // The end of a short task wakes nobody, or its reply would queue behind them all.
      has_short_job_.wait_for(lock, kPollTime);
    }
  }
  return true;
}

ThreadPool::Job* ThreadPool::FindShortJob() const {
  const auto found = std::ranges::find_if(
      open_jobs_, [this](const Job* job) { return job->task.is_short_ && job->helpers < helper_count_; });
  return found == open_jobs_.end() ? nullptr : *found;
}

void ThreadPool::Close(Job& job) {
  const std::scoped_lock lock(mutex_);
  std::erase(open_jobs_, &job);
  has_open_job_ = !open_jobs_.empty();
}

void ThreadPool::HelpWith(Job& job, std::unique_lock<std::mutex>& lock) {
  ++job.helpers;
  lock.unlock();
  job.Work(Job::End::kBack);
  Close(job);
  --job.helpers;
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
    Job* short_job = FindShortJob();
    HelpWith(short_job != nullptr ? *short_job : *open_jobs_.front(), lock);
  }
}

}  // namespace bitlathe
