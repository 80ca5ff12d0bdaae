#include "server/admission/call_table.h"

#include <spdlog/spdlog.h>

#include <condition_variable>
#include <utility>

#include "server/admission/gate.h"

namespace bitlathe::server {
namespace {

// A call that is computing has this long to reach a checkpoint, and so to tell its caller why it stopped.
constexpr auto kGrace = std::chrono::seconds(1);

}  // namespace

CallTable::Entry::Entry(CallTable& table, std::function<void()> cancel)
    : table_(table), cancel_(std::move(cancel)) {
  RestartClock();
  const std::scoped_lock lock(table.mutex_);
  has_room_ = std::ssize(table.entries_) < table.limits_.max_calls;
  place_ = table.entries_.insert(table.entries_.end(), this);
}

CallTable::Entry::~Entry() {
  const std::scoped_lock lock(table_.mutex_);
  table_.entries_.erase(place_);
}

Status CallTable::Entry::CheckRoom() const {
  if (has_room_) return OkStatus();
  return Busy(fmt::format("{} calls are open (--max-calls)", table_.limits_.max_calls));
}

Status CallTable::Entry::CheckTime() const {
  if (Clock::now() < deadline_.load()) return OkStatus();
  return absl::ResourceExhaustedError(fmt::format("the request took more than {} s (--max-request-seconds)",
                                                  table_.limits_.max_request_seconds));
}

CallTable::CallTable(const Limits& limits)
    : limits_(limits),
      allowance_(std::chrono::ceil<std::chrono::nanoseconds>(
          std::chrono::duration<double>(limits.max_request_seconds))),
      watchdog_([this](const std::stop_token& stop) { CancelOverdueUntilStopped(stop); }) {}

int64_t CallTable::size() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(entries_);
}

void CallTable::CancelOverdueUntilStopped(const std::stop_token& stop) {
  std::condition_variable_any alarm;
  while (!stop.stop_requested()) {
    std::unique_lock lock(mutex_);
    alarm.wait_for(lock, stop, kGrace, [] { return false; });
    int cancelled = 0;
    for (Entry* entry : entries_) {
      if (entry->cancel_ == nullptr || Entry::Clock::now() - kGrace < entry->deadline_.load()) continue;
      std::exchange(entry->cancel_, nullptr)();
      ++cancelled;
    }
    lock.unlock();
    if (cancelled == 0) continue;
    spdlog::warn("cancelled {} stalled calls after {} s (--max-request-seconds)", cancelled,
                 limits_.max_request_seconds);
  }
}

}  // namespace bitlathe::server
