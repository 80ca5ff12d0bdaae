// The `bitlathe` command.
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "client/cli/commands.h"
#include "proto/wire/process_tuning.h"
#include "runtime/guarded.h"

namespace bitlathe::cli {
namespace {

Status Dispatch(const CommandLine& line) {
  BITLATHE_ASSIGN(Session session, Session::Open(line));
  switch (line.command) {
    case Command::kRun: return Run(line, session);
    case Command::kExplain: return Explain(line, session);
    case Command::kCheck: return Check(line, session);
    case Command::kBench: return Bench(line, session);
    case Command::kExport: return Export(line, session);
    case Command::kStats: return Stats(line, session);
    case Command::kHealth: return Health(session);
    case Command::kPut: return Put(line, session);
    case Command::kGet: return Get(line, session);
    case Command::kList: return List(line, session);
    case Command::kDrop: return Drop(line, session);
  }
  BITLATHE_UNREACHABLE();
}

int Main(int argc, char** argv) {
  const std::variant<CommandLine, int> parsed = ParseCommandLine(argc, argv);
  if (const int* exit_status = std::get_if<int>(&parsed)) return *exit_status;
  const auto& line = std::get<CommandLine>(parsed);
  if (!line.server.empty()) {
    TuneProcessForGrpc();
    setenv("GRPC_VERBOSITY", "NONE", /*replace=*/0);  // What it would log of a failure is in the status too.
  }

  Status status = Guarded([&] { return Dispatch(line); });
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    status = absl::ErrnoToStatus(errno, "cannot write to standard output");
  }
  if (status.ok()) return 0;
  const bool lacks_token = absl::IsUnauthenticated(status) && line.token_file.empty();
  fmt::print(stderr, "bitlathe: {}{}\n", std::string(status.message()),
             lacks_token ? "; give --token-file, or set BITLATHE_TOKEN_FILE" : "");
  return kExitFailure;
}

}  // namespace
}  // namespace bitlathe::cli

int main(int argc, char** argv) { return bitlathe::cli::Main(argc, argv); }
