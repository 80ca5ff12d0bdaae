#include "runtime/threads/thread_pool.h"

#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <latch>
#include <thread>

namespace bitlathe {
namespace {

// A task that keeps every thread of the pool until it is destroyed.
class LongTask {
 public:
  explicit LongTask(ThreadPool& pool)
      : caller_([this, &pool](const std::stop_token& stop) {
          ThreadPool::Task task(pool);
          task.ForEach(0, 2, [&](int64_t) {
            std::this_thread::sleep_for(2 * ThreadPool::kShortTime);
            has_begun_.count_down();
            for (; !stop.stop_requested(); ++slices) task.GiveWay();
          });
        }) {
    has_begun_.wait();
  }

  std::atomic<int64_t> slices = 0;

 private:
  std::latch has_begun_{2};
  std::jthread caller_;
};

TEST(ThreadPool, AShortTaskGetsAThreadFromALongOne) {
  ThreadPool pool(1);
  const LongTask other(pool);
  std::latch both_pieces(2);
  std::array<std::thread::id, 2> threads;
  ThreadPool::Task(pool).ForEach(0, 2, [&](int64_t piece) {
    threads[piece] = std::this_thread::get_id();
    both_pieces.arrive_and_wait();
  });
  EXPECT_NE(threads[0], threads[1]);
}

TEST(ThreadPool, ALongTaskGoesOnBesideShortOnesThatNeverLetUp) {
  ThreadPool pool(1);
  const LongTask other(pool);
  const ThreadPool::Task endlessly_short(pool);
  const int64_t before = other.slices;
  while (other.slices < before + 100) std::this_thread::yield();
  EXPECT_FALSE(endlessly_short.has_rivals());
}

}  // namespace
}  // namespace bitlathe
