// From a program and its arguments' signature to the graph and the plan that run it.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "runtime/invocation.h"
#include "runtime/programs/lru_cache.h"

namespace bitlathe {

// Puts the arguments in the form that plans are made for, and gives what the pipeline needs to know of them.
PipelineOptions Canonicalize(Invocation& invocation);

// The key is the program, whether it is simplified, the arguments' names, types and strides, which
// outputs alias which of them, the values of those that decide shapes, and the sizes that have been measured.
// Thread-safe.
class PlanCache {
 public:
  PlanCache(int64_t max_entries, int64_t max_bytes, const Hooks* hooks)
      : hooks_(*hooks), entries_(max_entries, max_bytes) {}

  // Finds or builds the prepared program, and says which in the report. The hooks run any measurements.
  StatusOr<PreparedCall> Get(Invocation invocation, CallReport& report);

  int64_t hits() const { return hits_; }
  int64_t misses() const { return misses_; }

 private:
  struct Entry;

  std::shared_ptr<PreparedProgram> Find(const std::string& signature, const Invocation& invocation);
  StatusOr<std::shared_ptr<PreparedProgram>> Build(std::string signature, Invocation& invocation,
                                                   const Dims& sizes, PipelineOptions options,
                                                   CallReport& report);
  StatusOr<int64_t> Measure(const PreparedCall& measurement, CallReport& report) const;

  const Hooks& hooks_;
  LruCache<const Entry> entries_;
  std::atomic<int64_t> hits_ = 0;
  std::atomic<int64_t> misses_ = 0;
};

}  // namespace bitlathe
