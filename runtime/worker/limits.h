#pragma once

#include <cstdint>

namespace bitlathe::worker {

struct Limits {
  int max_workers = 0;      // With none, kernels are compiled in this process, and a fault in LLVM ends it.
  double max_seconds = 60;  // For one kernel.
  int64_t max_bytes = int64_t{2} << 30;  // For one worker, beyond what it has at its start.
};

}  // namespace bitlathe::worker
