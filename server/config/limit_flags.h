// The flags that set limits, and the defaults that follow the machine.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runtime/threads/machine.h"
#include "server/server.h"

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
class Option;
}  // namespace CLI

namespace bitlathe::server {

class LimitFlags {
 public:
  LimitFlags(CLI::App& app, ServerOptions& options, const Machine& machine);

  // After parsing, since most defaults follow --memory-bytes or --threads.
  void FillInDefaults();

 private:
  // A default that is `percent` of the memory, counted in units of `unit_bytes`, and at most `most`.
  struct Share {
    double percent;
    int64_t most = kMaxTensorBytes;
    int64_t unit_bytes = 1;
    std::optional<int64_t> without_cap;  // The default instead, for a server that has all of the host.
  };

  void AddProgramLimits();
  void AddRequestLimits();
  void AddLoadLimits();
  void AddCompilerLimits();
  void AddStorageLimits();

  CLI::Option* Add(const char* flag, auto& value, const char* help);
  CLI::Option* AddCount(const char* flag, auto& value, const char* help, int64_t least = 1);
  CLI::Option* AddSeconds(const char* flag, double& value, const char* help);
  CLI::Option* AddSize(const char* flag, int64_t& value, const char* help);
  void Follow(CLI::Option* option, int64_t& value, const Share& share);
  bool has_cap() const;
  int64_t AmountOf(const Share& share) const;

  CLI::App& app_;
  ServerOptions& options_;
  const int cpus_;
  const char* group_ = "";
  std::vector<std::function<void()>> defaults_;
};

}  // namespace bitlathe::server
