#pragma once

#include <condition_variable>
#include <mutex>

#include "compiler/base/checkpoint.h"

namespace bitlathe {

// As `changed.wait(lock, is_ready)`, but it can be interrupted, and then throws with `lock` released.
template <typename Predicate>
void WaitAtCheckpoints(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
                       const Predicate& is_ready) {
  while (!is_ready() && !changed.wait_for(lock, kWaitBetweenCheckpoints, is_ready)) {
    lock.unlock();
    Checkpoint();
    lock.lock();
  }
}

}  // namespace bitlathe
