// What the user typed.
#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "client/cli/print_tensor.h"
#include "client/cpp/options.h"

namespace bitlathe::cli {

inline constexpr int kExitFailure = 1;
inline constexpr int kExitUsage = 2;

enum class Command : uint8_t {
  kRun,
  kExplain,
  kCheck,
  kBench,
  kExport,
  kStats,
  kHealth,
  kPut,
  kGet,
  kList,
  kDrop
};
enum class Transport : uint8_t { kInline, kShared, kResident };

struct CommandLine {
  Command command = Command::kRun;

  std::string server;  // Empty for this process.
  double timeout_seconds = 0;
  int retries = client::ClientOptions().retries;
  bool has_tls = false;
  client::TlsOptions tls;
  std::string token_file;
  bool progress = false;
  int threads = 0;
  std::string cpu;
  std::string cache_dir;
  int64_t slab_bytes = int64_t{8} << 20;

  std::string program;
  std::vector<std::string> inputs;  // Each is NAME=VALUE.
  uint64_t seed = 0;
  // These two name values of the protocol's enums.
  std::string engine = "unspecified";
  std::string stage = "optimized";
  bool no_optimize = false;
  bool graphviz = false;
  Transport transport = Transport::kInline;

  std::string output;
  NumberFormat format = NumberFormat::kDecimal;
  bool whole = false;
  bool verbose = false;
  bool json = false;

  bool keep = false;
  std::vector<std::string> into;
  double lifetime_seconds = 0;
  std::string value;  // Of put and get.
  std::vector<std::string> ids;

  std::string folder;  // These three are of export.
  std::string architecture;
  std::string function_name;

  double bench_seconds = 0.5;
  bool stream = false;
};

// Or the status to exit with, once help or a usage error has been printed.
std::variant<CommandLine, int> ParseCommandLine(int argc, char** argv);

}  // namespace bitlathe::cli
