// The kernels that are loaded, bounded by count and by bytes: a process has only so many mappings.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/functional/function_ref.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <string>

#include "runtime/native/jit.h"

namespace bitlathe {

// Thread-safe.
class KernelCache {
 public:
  using Result = StatusOr<std::shared_ptr<const LoadedKernel>>;

  struct Usage {
    int64_t kernels = 0;
    int64_t bytes = 0;
    int64_t evictions = 0;
  };

  KernelCache(int64_t max_kernels, int64_t max_bytes) : max_kernels_(max_kernels), max_bytes_(max_bytes) {}

  // Null if it is not loaded.
  std::shared_ptr<const LoadedKernel> Find(const std::string& key);

  // Waits for any other thread that is loading it, and calls `load` if it is still missing.
  Result FindOrLoad(const std::string& key, absl::FunctionRef<Result()> load);

  Usage usage() const;

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<const LoadedKernel> kernel;
  };
  using Entries = std::list<Entry>;

  std::shared_ptr<const LoadedKernel> FindLocked(const std::string& key);
  // Returns what was evicted, for the caller to unload outside the lock.
  Entries InsertLocked(Entry entry);

  const int64_t max_kernels_;
  const int64_t max_bytes_;
  mutable std::mutex mutex_;
  Entries entries_;  // The most recently used first.
  absl::flat_hash_map<std::string, Entries::iterator> index_;
  absl::flat_hash_set<std::string> loading_;
  std::condition_variable load_ended_;
  int64_t bytes_ = 0;
  int64_t evictions_ = 0;
};

}  // namespace bitlathe
