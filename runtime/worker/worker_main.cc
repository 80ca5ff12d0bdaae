#include "runtime/worker/worker_main.h"

#include <malloc.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "compiler/codegen/code_generator.h"
#include "runtime/guarded.h"
#include "runtime/worker/pipe.h"

namespace bitlathe::worker {
namespace {

void Confine(int64_t max_bytes) {
  prctl(PR_SET_NAME, "bitlathe-worker");
  // So that waking this process never takes the core from a reply that is about to be sent.
  const sched_param no_priority{};
  sched_setscheduler(0, SCHED_BATCH, &no_priority);
  // If the container runs out of memory, the kernel should end this process and not the server.
  std::ofstream("/proc/self/oom_score_adj") << 1000;
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);

  rlim_t mapped_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages;
  const rlim_t bytes = mapped_pages * getpagesize() + max_bytes;
  const rlimit address_space{bytes, bytes};
  setrlimit(RLIMIT_AS, &address_space);
}

}  // namespace

std::optional<int> ServeIfWorker(int argc, char** argv) {
  if (argc != 5 || std::string_view(argv[1]) != kFlag) return std::nullopt;
  CodeGenerator generator(Target::ForCpu(argv[2]).value());
  Confine(std::stoll(argv[3]));
  // The pool ends a compile that overruns. The alarm is for one that outlives the pool.
  const auto alarm_seconds = static_cast<unsigned>(2 * std::ceil(std::stod(argv[4])));
  if (!Send(STDIN_FILENO, 0, generator.Fingerprint())) return 0;

  while (const std::optional<Frame> request = Receive(STDIN_FILENO)) {
    alarm(alarm_seconds);
    const auto output = Guarded([&]() -> StatusOr<std::string> {
      return generator.Compile(Kernel::Deserialize(request->body),
                               static_cast<CodeGenerator::Format>(request->tag));
    });
    alarm(0);
    const auto code = static_cast<int64_t>(output.status().code());
    if (!Send(STDIN_FILENO, code, output.ok() ? *output : std::string(output.status().message()))) break;
    malloc_trim(0);  // The host counts this memory only during a compile.
  }
  return 0;
}

}  // namespace bitlathe::worker
