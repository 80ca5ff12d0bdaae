#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

namespace bitlathe::worker {

struct Limits {
  int max_workers = 0;      // With none, kernels are compiled in this process, and a fault in LLVM ends it.
  double max_seconds = 60;  // For one kernel.
  int64_t max_bytes = int64_t{2} << 30;  // For one worker, beyond what it has at its start.
  // What a refusal calls those two.
  std::string max_seconds_name = "the limit for one kernel";
  std::string max_bytes_name = "the limit for one worker";

  // Its `main` begins with ServeIfWorker. The default leads to this very build, even after an upgrade has
  // replaced its file.
  std::string program = "/proc/self/exe";
  // Whether one is ready from the start, or only when a kernel needs it.
  bool starts_early = true;

  // For the host's own limits. A compile calls the first before it waits for a worker and the second once it
  // has one, and keeps what they give until it ends. They may wait, or throw Interrupted.
  using Hook = std::function<std::shared_ptr<const void>()>;
  Hook on_queueing = [] { return nullptr; };
  Hook on_compiling = [] { return nullptr; };
};

}  // namespace bitlathe::worker
