// The worker's side: it compiles the kernels that come on standard input.
#pragma once

#include <optional>

namespace bitlathe::worker {

// A program that uses a WorkerPool calls this first in `main`. If it was started as a worker, this serves
// until the pool hangs up, and gives the status to exit with.
std::optional<int> ServeIfWorker(int argc, char** argv);

}  // namespace bitlathe::worker
