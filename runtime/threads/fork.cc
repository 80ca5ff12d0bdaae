#include "runtime/threads/fork.h"

#include <atomic>
#include <chrono>
#include <thread>

namespace bitlathe {
namespace {

// Plain counters, since a child can reset them whatever state it finds them in.
std::atomic<int> threads_inside = 0;
std::atomic<int> forks_under_way = 0;
thread_local int depth = 0;
thread_local bool is_forking = false;

void Pause() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

int OwnShare() { return depth > 0 ? 1 : 0; }

}  // namespace

UnforkableSection::UnforkableSection() {
  if (depth++ > 0) return;
  ++threads_inside;
  while (forks_under_way > 0 && !is_forking) {
    --threads_inside;
    Pause();
    ++threads_inside;
  }
}

UnforkableSection::~UnforkableSection() {
  if (--depth == 0) --threads_inside;
}

void BeforeFork() {
  is_forking = true;
  ++forks_under_way;
  while (threads_inside > OwnShare()) Pause();
}

void AfterForkInParent() {
  is_forking = false;
  --forks_under_way;
}

void AfterForkInChild() {
  is_forking = false;
  forks_under_way = 0;
  threads_inside = OwnShare();
}

}  // namespace bitlathe
