// The `bitlathe-server` program.
#include <spdlog/spdlog.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "proto/wire/process_tuning.h"
#include "runtime/guarded.h"
#include "runtime/worker/worker_main.h"
#include "server/config/flags.h"

namespace bitlathe::server {
namespace {

// Each connection and each region takes a descriptor, and the usual soft limit is 1,024.
void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Once its quota has been full, a current gRPC refuses every connection and call for many seconds, so one
// huge message would shut all clients out. Pressure never reaches these values. The quota still resets calls.
void KeepServingAfterMemoryPressure() {
  setenv("GRPC_EXPERIMENTAL_TARGET_MEMORY_PRESSURE", "2", /*overwrite=*/0);
  setenv("GRPC_EXPERIMENTAL_MEMORY_PRESSURE_THRESHOLD", "3", /*overwrite=*/0);
}

// Such a share would fill the total before it refused anything, and leave the server busy for all.
void WarnOfLimitsPastTheTotal(const ServerOptions& options) {
  const Admission::Limits& admission = options.engine.admission;
  const auto check = [&](const char* flag, int64_t bytes) {
    if (bytes <= admission.max_total_bytes) return;
    spdlog::warn("{} is past the {} MiB for requests and what is kept: lower it, or raise --memory-bytes",
                 flag, admission.max_total_bytes >> 20);
  };
  check("--max-in-flight-bytes", admission.max_in_flight_bytes);
  check("--max-resident-bytes", options.residents.max_bytes);
  check("--max-held-program-bytes", options.engine.max_held_program_bytes);
  check("twice --max-compile-bytes", 2 * options.engine.native.workers.max_bytes);
}

Status ServeUntilSignalled(const ServerOptions& options) {
  // Blocked before there are threads, so that they all inherit the mask and only sigwait sees these.
  sigset_t stops;
  sigemptyset(&stops);
  sigaddset(&stops, SIGINT);
  sigaddset(&stops, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  // Neither a closed log nor a limit on the size of files may end the server.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  BITLATHE_ASSIGN(const std::unique_ptr<Server> server, Server::Start(options));
  spdlog::info("limits are set for {} threads and {} MiB", options.engine.native.threads,
               options.memory_bytes >> 20);
  WarnOfLimitsPastTheTotal(options);
  if (!options.metrics_listen.empty())
    spdlog::info("metrics on http://{}/metrics", server->metrics_address());
  for (const std::string& address : server->addresses()) spdlog::info("listening on {}", address);
  int signal = 0;
  sigwait(&stops, &signal);
  spdlog::info("stopping on {}", signal == SIGINT ? "SIGINT" : "SIGTERM");
  return OkStatus();
}

int Main(int argc, char** argv) {
  if (const std::optional<int> exit_status = worker::ServeIfWorker(argc, argv)) return *exit_status;
  const std::variant<Flags, int> parsed = ParseFlags(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& flags = std::get<Flags>(parsed);
  StartLogging(flags.log);
  TuneProcessForGrpc();
  KeepServingAfterMemoryPressure();
  // Each arena keeps its free memory, and by default there are eight for each core of the host.
  mallopt(M_ARENA_MAX, std::max(flags.server.engine.native.threads, 2));
  RaiseDescriptorLimit();

  const Status status = Guarded([&] { return ServeUntilSignalled(flags.server); });
  if (!status.ok()) spdlog::error("{}", std::string(status.message()));
  return status.ok() ? 0 : 1;
}

}  // namespace
}  // namespace bitlathe::server

int main(int argc, char** argv) { return bitlathe::server::Main(argc, argv); }
