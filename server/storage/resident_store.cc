#include "server/storage/resident_store.h"

#include <algorithm>
#include <utility>

#include "proto/wire/messages.h"
#include "server/admission/caller_shares.h"

namespace bitlathe::server {
namespace {

constexpr double kDefaultLifetimeSeconds = 3600;
constexpr auto kExpiryPeriod = std::chrono::milliseconds(500);

// So that the quota bounds the number of tensors too.
constexpr int64_t kMinChargedBytes = 4096;

Status NotFound() {
  return absl::NotFoundError(
      "no resident tensor has this id: it was dropped, has expired, or is on another server");
}

}  // namespace

ResidentStore::ResidentStore(const Limits& limits, BufferPool* pool, const Quota* total)
    : limits_(limits),
      pool_(pool),
      total_(*total),
      reaper_([this](const std::stop_token& stop) { ExpireUntilStopped(stop); }) {}

StatusOr<std::shared_ptr<Resident>> ResidentStore::Allocate(const TensorType& type, std::string owner,
                                                            double lifetime_seconds) {
  if (lifetime_seconds == 0)
    lifetime_seconds = std::min(kDefaultLifetimeSeconds, limits_.max_lifetime_seconds);
  const bool is_allowed = lifetime_seconds > 0 && lifetime_seconds <= limits_.max_lifetime_seconds;
  if (!is_allowed) {
    return InvalidArgument("a lifetime of {} seconds is not between 0 and {} (--max-resident-seconds)",
                           lifetime_seconds, limits_.max_lifetime_seconds);
  }
  const int64_t charge = std::max(BufferPool::BytesTakenBy(type.byte_size()), kMinChargedBytes);
  int64_t used = *used_bytes_;
  do {
    if (charge > limits_.max_bytes - used) {
      return absl::ResourceExhaustedError(
          fmt::format("no room for {}: resident tensors hold {} of their {} bytes (--max-resident-bytes)",
                      ToString(type), used, limits_.max_bytes));
    }
  } while (!used_bytes_->compare_exchange_weak(used, used + charge));
  Gate::Pass pass(nullptr, [used_bytes = used_bytes_, charge](const void*) { *used_bytes -= charge; });
  const StatusOr<Gate::Pass> share = CallerShare::TakeResidentBytes(charge);
  BITLATHE_TRY(wire::WithContext(share.status(), "no room for " + ToString(type)));
  BITLATHE_ASSIGN(pass, total_.Take(charge, pass));
  BITLATHE_ASSIGN(const Tensor memory, pool_->Allocate(type));

  auto resident = std::make_shared<Resident>();
  resident->id = wire::UnguessableId();
  resident->owner = std::move(owner);
  resident->lifetime_seconds = lifetime_seconds;
  resident->tensor = Holding(Holding(memory, std::move(pass)), *share);
  return resident;
}

void ResidentStore::Publish(const std::shared_ptr<Resident>& resident) {
  const std::scoped_lock lock(mutex_);
  entries_.emplace(resident->id, Entry{resident, Clock::now()});
}

StatusOr<std::shared_ptr<Resident>> ResidentStore::Find(const std::string& id) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(id);
  if (found == entries_.end()) return NotFound();
  found->second.last_used = Clock::now();
  return found->second.resident;
}

Status ResidentStore::Drop(const std::string& id) {
  std::unique_lock lock(mutex_);
  const auto dropped = entries_.extract(id);
  lock.unlock();  // Before the memory is unmapped.
  return dropped.empty() ? NotFound() : OkStatus();
}

std::vector<std::shared_ptr<Resident>> ResidentStore::List(const std::string& owner, const std::string& after,
                                                           int count) {
  std::vector<std::shared_ptr<Resident>> owned;
  if (owner.empty()) return owned;
  const std::scoped_lock lock(mutex_);
  for (auto next = entries_.upper_bound(after); next != entries_.end() && std::ssize(owned) < count; ++next) {
    if (next->second.resident->owner == owner) owned.push_back(next->second.resident);
  }
  return owned;
}

int64_t ResidentStore::size() const {
  const std::scoped_lock lock(mutex_);
  return std::ssize(entries_);
}

void ResidentStore::ExpireUntilStopped(const std::stop_token& stop) {
  std::condition_variable_any alarm;
  while (!stop.stop_requested()) {
    std::map<std::string, Entry> expired;  // Destroyed after the lock is released.
    std::unique_lock lock(mutex_);
    alarm.wait_for(lock, stop, kExpiryPeriod, [] { return false; });
    const Clock::time_point now = Clock::now();
    for (auto next = entries_.begin(); next != entries_.end();) {
      const auto current = next++;
      Entry& entry = current->second;
      if (entry.resident.use_count() > 1) entry.last_used = now;  // A call has it.
      if (now - entry.last_used > std::chrono::duration<double>(entry.resident->lifetime_seconds)) {
        expired.insert(entries_.extract(current));
      }
    }
  }
}

}  // namespace bitlathe::server
