// One compile worker, as its pool sees it.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <memory>
#include <string>
#include <utility>

#include "compiler/base/status.h"
#include "runtime/worker/limits.h"
#include "runtime/worker/pipe.h"

namespace bitlathe::worker {

// Destruction kills it.
class WorkerProcess {
 public:
  // Starts it, and waits until it is ready. Its code generator must have this fingerprint.
  static StatusOr<std::unique_ptr<WorkerProcess>> Start(const std::string& cpu,
                                                        const std::string& fingerprint, const Limits& limits);

  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // Gives up when the time is over or `stop` is set, and a long wait has checkpoints. After a failure or an
  // interruption the process is of no more use.
  StatusOr<std::string> Ask(int64_t tag, std::string_view body, const std::atomic<bool>& stop);

  // Whether an idle worker is still there.
  bool IsAlive() const { return !HasNews(0); }
  int64_t answers() const { return answers_; }

 private:
  explicit WorkerProcess(Limits limits) : limits_(std::move(limits)) {}

  Status Spawn(const std::string& cpu);
  bool HasNews(int timeout_milliseconds) const;
  Status OutOfMemory() const;
  Status ExplainDeath();
  int Reap();

  Limits limits_;
  pid_t pid_ = 0;
  int socket_ = -1;
  int error_output_ = -1;  // LLVM writes its last words there.
  int64_t answers_ = 0;
};

}  // namespace bitlathe::worker
