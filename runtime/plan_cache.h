// From a program and its arguments' signature to the graph and the plan that run it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "runtime/call.h"
#include "runtime/lru_cache.h"
#include "runtime/quota.h"

namespace bitlathe {

// The key is the program, whether it is optimised, the arguments' names, types and strides, which
// outputs alias which of them, and the values of those that decide shapes. Thread-safe.
class PlanCache {
 public:
  PlanCache(int64_t max_entries, int64_t max_bytes, const Quota* memory)
      : memory_(*memory), entries_(max_entries, max_bytes) {}

  // Finds or builds the call's program, and says which in its report.
  StatusOr<std::shared_ptr<PreparedProgram>> Get(Call& call);

  int64_t hits() const { return hits_; }
  int64_t misses() const { return misses_; }

 private:
  struct Entry;
  std::shared_ptr<const Entry> Find(const std::string& signature, const Call& call);

  const Quota& memory_;
  LruCache<const Entry> entries_;
  std::atomic<int64_t> hits_ = 0;
  std::atomic<int64_t> misses_ = 0;
};

}  // namespace bitlathe
