// A lock for readers or one writer, whose waits can be interrupted. Writers go first.
#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>

namespace bitlathe::server {

class ContentsLock {
 public:
  struct Release {
    void operator()(ContentsLock* lock) const;
  };
  using Held = std::unique_ptr<ContentsLock, Release>;

  Held Read();
  Held Write();

 private:
  static constexpr int kWriter = -1;

  std::mutex mutex_;
  std::condition_variable changed_;
  int holders_ = 0;  // The number of readers, or kWriter.
  int waiting_writers_ = 0;
};

}  // namespace bitlathe::server
