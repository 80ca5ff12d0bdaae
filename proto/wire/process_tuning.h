#pragma once

#include <absl/synchronization/mutex.h>
#include <malloc.h>

namespace bitlathe {

// Speeds up gRPC. It affects the whole process, so it is for `main` to call, before there are threads.
inline void TuneProcessForGrpc() {
  // gRPC receives into fresh allocations, and by default malloc returns large ones to the system, so
  // that every message pays for page faults. This keeps up to 64 MiB in each arena.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
  // Debian builds Abseil for debugging, in which every lock also updates a global graph of locks.
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
}

}  // namespace bitlathe
