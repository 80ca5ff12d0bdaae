// The calls that are open: how many there may be, and how long each request may take.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>
#include <thread>

#include "compiler/base/status.h"

namespace bitlathe::server {

// Thread-safe.
class CallTable {
 public:
  struct Limits {
    int64_t max_calls = 1024;  // Each has a thread.
    double max_request_seconds = 600;
  };

  // One call, until its reply has been sent. Its clock starts at once.
  class Entry {
   public:
    // Another thread calls `cancel` if the time is over and the call has not ended itself, as when its
    // client has stopped sending or reading.
    Entry(CallTable& table, std::function<void()> cancel);
    Entry(const Entry&) = delete;
    Entry& operator=(const Entry&) = delete;
    ~Entry();

    Status CheckRoom() const;
    Status CheckTime() const;

    // A stream may wait between requests for as long as it likes.
    void StopClock() { deadline_ = Clock::time_point::max(); }
    void RestartClock() { deadline_ = Clock::now() + table_.allowance_; }

   private:
    friend class CallTable;
    using Clock = std::chrono::steady_clock;

    CallTable& table_;
    std::function<void()> cancel_;
    std::atomic<Clock::time_point> deadline_;
    std::list<Entry*>::iterator place_;
    bool has_room_;
  };

  explicit CallTable(const Limits& limits);

  int64_t size() const;

 private:
  void CancelOverdueUntilStopped(const std::stop_token& stop);

  const Limits limits_;
  const std::chrono::nanoseconds allowance_;
  mutable std::mutex mutex_;
  std::list<Entry*> entries_;
  std::jthread watchdog_;
};

}  // namespace bitlathe::server
