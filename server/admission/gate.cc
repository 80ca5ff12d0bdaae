#include "server/admission/gate.h"

#include <absl/cleanup/cleanup.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <utility>

#include "compiler/base/checkpoint.h"
#include "compiler/base/stopwatch.h"

namespace bitlathe::server {
namespace {

constexpr int64_t kSideLaneShare = 8;
// So that the side lane holds at least this many.
constexpr int64_t kSmallShareOfSideLane = 4;

}  // namespace

struct Gate::Lane {
  bool Fits(int64_t amount) const { return amount <= capacity - used; }
  bool IsOpenTo(int64_t amount) const { return queue.empty() && Fits(amount); }
  void WakeFirst() {
    if (!queue.empty()) queue.front().notify_one();
  }

  int64_t capacity;
  int64_t used = 0;
  std::list<std::condition_variable> queue;
};

struct Gate::State {
  explicit State(int64_t capacity) : side{capacity / kSideLaneShare}, main{capacity - side.capacity} {}

  Lane& LaneFor(int64_t amount) {
    return amount <= side.capacity / kSmallShareOfSideLane && !main.IsOpenTo(amount) ? side : main;
  }

  std::mutex mutex;
  Lane side;
  Lane main;
};

Gate::Gate(int64_t capacity, std::string what, WaitingRoom* room)
    : state_(std::make_shared<State>(capacity)), what_(std::move(what)), room_(*room) {}

StatusOr<Gate::Pass> Gate::Enter(int64_t amount) {
  if (amount > state_->main.capacity) {
    return absl::ResourceExhaustedError(
        fmt::format("the request needs {} {}, and one may have {}", amount, what_, state_->main.capacity));
  }
  std::unique_lock lock(state_->mutex);
  Lane& lane = state_->LaneFor(amount);
  if (!lane.IsOpenTo(amount)) {
    const auto place = lane.queue.emplace(lane.queue.end());
    const bool has_room = ++room_.waiting <= room_.limits.max_requests;
    const absl::Cleanup leave = [&] {
      lane.queue.erase(place);
      lane.WakeFirst();
      --room_.waiting;
    };
    const auto refuse = [&](const std::string& cause) {
      ++room_.refused;
      return Busy(fmt::format("it has no free {}, and {}", what_, cause));
    };
    if (!has_room) {
      return refuse(
          fmt::format("{} requests are waiting (--max-queued-requests)", room_.limits.max_requests));
    }
    const Stopwatch stopwatch;
    const auto is_our_turn = [&] { return place == lane.queue.begin() && lane.Fits(amount); };
    while (!place->wait_for(lock, kWaitBetweenCheckpoints, is_our_turn)) {
      if (stopwatch.Elapsed() > room_.limits.max_seconds) {
        return refuse(fmt::format("the request waited {} s (--max-queue-seconds)", room_.limits.max_seconds));
      }
      lock.unlock();
      const absl::Cleanup relock = [&] { lock.lock(); };
      Checkpoint();
    }
  }
  lane.used += amount;
  lock.unlock();
  return Pass(&lane, [state = state_, amount](Lane* held) {
    const std::scoped_lock held_lock(state->mutex);
    held->used -= amount;
    held->WakeFirst();
  });
}

int64_t Gate::most_for_one() const { return state_->main.capacity; }

int64_t Gate::used() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->main.used + state_->side.used;
}

}  // namespace bitlathe::server
