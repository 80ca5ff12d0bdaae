#pragma once

#include <malloc.h>

namespace bitlathe::wire {

// gRPC receives into fresh allocations, and by default malloc returns large ones to the system, so
// that every message pays for page faults. This makes the whole process keep up to 64 MiB for each
// arena, and so is for `main` to call, before there are threads.
inline void KeepHeapPages() {
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  mallopt(M_TOP_PAD, 16 << 20);
}

}  // namespace bitlathe::wire
