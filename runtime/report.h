// What an Engine says of its work.
#pragma once

#include <cstdint>

namespace bitlathe {

// Where a call's kernels came from.
struct LoadReport {
  int compiled = 0;
  int from_memory = 0;
  int from_disk = 0;
};

// Which caches answered one call, and where its time went. Each phase adds to it, even if it fails.
struct CallReport {
  enum class Runner : uint8_t { kNothing, kKernels, kInterpreter };

  Runner runner = Runner::kNothing;
  bool program_cache_hit = false;
  bool plan_cache_hit = false;
  LoadReport kernels;

  double parse_seconds = 0;
  double specialize_seconds = 0;
  double simplify_seconds = 0;
  double plan_seconds = 0;
  double compile_seconds = 0;
  double run_seconds = 0;
  double queue_seconds = 0;  // For the engine's host to add to, when it makes a call wait.
};

struct KernelStats {
  int64_t compiles = 0;
  int64_t memory_hits = 0;
  int64_t disk_hits = 0;
  int64_t evictions = 0;
  int64_t loaded_kernels = 0;
  int64_t loaded_bytes = 0;
  int64_t failures = 0;
};

struct EngineStats {
  int64_t compiled_runs = 0;
  int64_t interpreted_runs = 0;
  int64_t programs = 0;
  int64_t plan_cache_hits = 0;
  int64_t plan_cache_misses = 0;
  KernelStats kernels;
  int64_t idle_buffer_bytes = 0;
};

}  // namespace bitlathe
