// Tensors that stay on the server between calls.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "compiler/base/buffer_pool.h"
#include "server/admission/quota.h"
#include "server/storage/contents_lock.h"

namespace bitlathe::server {

// Its memory counts against the quota until the last call that uses it has finished.
struct Resident {
  std::string id;
  std::string owner;  // Empty if nobody may list it.
  double lifetime_seconds = 0;
  Tensor tensor;
  // Held for a whole call, so that no call sees half of another's update.
  ContentsLock contents;
};

// Thread-safe.
class ResidentStore {
 public:
  struct Limits {
    int64_t max_bytes = int64_t{8} << 30;
    double max_lifetime_seconds = 24 * 3600;
  };

  ResidentStore(const Limits& limits, BufferPool* pool, const Quota* total);

  // A tensor that nobody can find until it has been written and published. A lifetime of 0 means the default.
  StatusOr<std::shared_ptr<Resident>> Allocate(const TensorType& type, std::string owner,
                                               double lifetime_seconds);
  void Publish(const std::shared_ptr<Resident>& resident);

  // Renews its lifetime.
  StatusOr<std::shared_ptr<Resident>> Find(const std::string& id);
  Status Drop(const std::string& id);

  // Up to `count` of the owner's tensors, in order of id, from the first that comes after `after`.
  std::vector<std::shared_ptr<Resident>> List(const std::string& owner, const std::string& after, int count);

  int64_t size() const;
  int64_t bytes() const { return *used_bytes_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Entry {
    std::shared_ptr<Resident> resident;
    Clock::time_point last_used;
  };

  void ExpireUntilStopped(const std::stop_token& stop);

  const Limits limits_;
  BufferPool* pool_;
  const Quota& total_;
  // Shared with the tensors, since gRPC may still be sending one when the store goes.
  std::shared_ptr<std::atomic<int64_t>> used_bytes_ = std::make_shared<std::atomic<int64_t>>(0);
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::jthread reaper_;
};

}  // namespace bitlathe::server
