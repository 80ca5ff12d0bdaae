#include "server/config/flags.h"

#include <CLI/CLI.hpp>

#include "proto/wire/flag_variables.h"
#include "server/config/limit_flags.h"
#include "server/rpc/listen_address.h"

namespace bitlathe::server {
namespace {

constexpr int kExitUsage = 2;

void AddAccess(CLI::App& app, AccessOptions& access) {
  const auto add_file = [&](const std::string& flag, std::string& path, const std::string& help) {
    app.add_option(flag, path, help)->group("Access")->type_name("FILE")->check(wire::CheckNotEmpty);
  };
  add_file("--tls-cert", access.tls_cert, "Use TLS on TCP, with this PEM certificate chain");
  add_file("--tls-key", access.tls_key, "The certificate's PEM private key");
  add_file("--tls-client-ca", access.tls_client_ca, "Require clients' certificates, signed by one of these");
  add_file("--token-file", access.token_file, "Require one of these bearer tokens, one on each line");
  app.add_flag("--insecure", access.insecure,
               "Allow listening beyond loopback without both TLS and authentication")
      ->group("Access");
}

void AddMonitoring(CLI::App& app, Flags& flags) {
  const std::string group = "Monitoring";
  app.add_option("--metrics-listen", flags.server.metrics_listen,
                 "Serve /metrics, /healthz and /livez by HTTP on HOST:PORT")
      ->group(group)
      ->check([](const std::string& address) {
        return address.empty() || IsHostAndPort(address) ? "" : "expected HOST:PORT";
      });
  app.add_option("--log-level", flags.log.level, "debug logs every call")
      ->group(group)
      ->capture_default_str()
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  app.add_option("--log-format", flags.log.format, "How each line of the log is written")
      ->group(group)
      ->capture_default_str()
      ->check(CLI::IsMember({"text", "json"}));
}

// CLI11's `needs` would not see the variables.
void CheckTogether(const AccessOptions& access) {
  if (access.tls_cert.empty() != access.tls_key.empty()) {
    throw CLI::ValidationError("--tls-cert and --tls-key go together");
  }
  if (!access.tls_client_ca.empty() && !access.has_tls()) {
    throw CLI::ValidationError("--tls-client-ca needs --tls-cert and --tls-key");
  }
}

}  // namespace

std::variant<Flags, int> ParseFlags(int argc, char** argv) {
  Flags flags;
  ServerOptions& options = flags.server;
  std::string engine = "auto";
  CLI::App app("Compiles NumPy programs to machine code and runs them, over gRPC.", "bitlathe-server");
  app.set_version_flag("--version", "bitlathe-server " BITLATHE_VERSION);
  app.add_option("--listen", options.listen,
                 "HOST:PORT or unix:PATH; may be repeated; port 0 picks a free one")
      ->default_str(options.listen.front())
      ->check([](const std::string& address) {
        return IsListenAddress(address) ? "" : "expected HOST:PORT or unix:PATH";
      });
  app.add_option("--cache-dir", options.engine.native.cache_dir, "Keep compiled kernels in this folder");
  app.add_option("--models", options.models.folder,
                 "Serve this folder's models by the Open Inference Protocol");
  app.add_option("--threads", options.engine.native.threads,
                 "Threads for kernels; the default is the cores that it may use")
      ->check(CLI::Range(0, 4096).description(""));
  app.add_option("--engine", engine, "What runs requests that do not choose")
      ->capture_default_str()
      ->check(CLI::IsMember({"auto", "jit", "interpreter"}));
  app.add_option("--cpu", options.engine.native.cpu, "Compile for this processor, such as x86-64-v2");
  app.add_option("--drain-seconds", options.drain_seconds, "How long calls may go on after SIGTERM")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 1e6).description(""));
  app.add_option("--keepalive-seconds", options.keepalive_seconds,
                 "Ping a client that is silent for this long, and drop it after half as long again")
      ->capture_default_str()
      ->check(CLI::Range(1.0, 1e6).description(""));
  AddAccess(app, options.access);
  AddMonitoring(app, flags);
  LimitFlags limits(app, options, WithinControlGroups(Host()));
  app.footer(
      "BYTES may have a unit, such as 512MiB.\n"
      "Each flag is also an environment variable, such as BITLATHE_CACHE_DIR for --cache-dir. The flag "
      "wins.");
  try {
    app.parse(argc, argv);
    for (CLI::Option* option : app.get_options()) {
      if (option != app.get_help_ptr() && option != app.get_version_ptr()) wire::ReadVariable(*option);
    }
    CheckTogether(options.access);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kExitUsage;
  }
  limits.FillInDefaults();
  options.engine.default_strategy = engine == "jit"           ? Strategy::kCompile
                                    : engine == "interpreter" ? Strategy::kInterpret
                                                              : Strategy::kQuickest;
  return flags;
}

}  // namespace bitlathe::server
