#include "server/storage/contents_lock.h"

#include <absl/cleanup/cleanup.h>

#include "runtime/threads/wait.h"

namespace bitlathe::server {

ContentsLock::Held ContentsLock::Read() {
  std::unique_lock lock(mutex_);
  WaitAtCheckpoints(changed_, lock, [this] { return holders_ != kWriter && waiting_writers_ == 0; });
  ++holders_;
  return Held(this);
}

ContentsLock::Held ContentsLock::Write() {
  std::unique_lock lock(mutex_);
  ++waiting_writers_;
  const absl::Cleanup stop_waiting = [&] {
    if (!lock.owns_lock()) lock.lock();
    --waiting_writers_;
    changed_.notify_all();
  };
  WaitAtCheckpoints(changed_, lock, [this] { return holders_ == 0; });
  holders_ = kWriter;
  return Held(this);
}

void ContentsLock::Release::operator()(ContentsLock* lock) const {
  const std::scoped_lock guard(lock->mutex_);
  lock->holders_ = lock->holders_ == kWriter ? 0 : lock->holders_ - 1;
  lock->changed_.notify_all();
}

}  // namespace bitlathe::server
