#include "server/flags.h"

#include <absl/strings/ascii.h>

#include <CLI/CLI.hpp>

#include "proto/wire/flag_variables.h"
#include "server/listen_address.h"

namespace bitlathe::server {
namespace {

constexpr int kExitUsage = 2;

void AddLimits(CLI::App& app, ServerOptions& options) {
  const auto add = [&](const std::string& flag, auto& value, const std::string& help) {
    return app.add_option(flag, value, help)->group("Limits")->capture_default_str();
  };
  const auto add_size = [&](const std::string& flag, int64_t& value, const std::string& help) {
    add(flag, value, help)
        ->transform(CLI::AsSizeValue(false).description(""))
        ->check(CLI::Range(int64_t{0}, kMaxTensorBytes).description(""))
        ->type_name("BYTES");
  };
  const auto count = CLI::Range(1, INT32_MAX).description("");
  add_size("--max-input-bytes", options.max_input_bytes, "Of one request's chunked inputs");
  add_size("--max-output-bytes", options.engine.max_output_bytes, "Of one request's outputs");
  add_size("--max-resident-bytes", options.residents.max_bytes, "Of all resident tensors");
  add_size("--max-shared-bytes", options.max_shared_bytes, "Of all clients' shared memory; 0 turns it off");
  add("--max-resident-seconds", options.residents.max_lifetime_seconds,
      "The longest lifetime of a resident tensor")
      ->check(CLI::Range(1e-3, 1e9).description(""));
  add("--max-programs", options.engine.max_programs, "Programs remembered by id")->check(count);
  add("--max-kernels", options.engine.native.max_cached_kernels, "Kernels kept loaded")->check(count);
  add_size("--max-cache-bytes", options.engine.native.max_disk_bytes, "Of the files in --cache-dir");
  add("--max-uploaded-files", options.models.max_uploaded_files,
      "Of all uploaded models; 0 turns uploads off")
      ->check(CLI::Range(0, INT32_MAX).description(""));
  add_size("--max-uploaded-bytes", options.models.max_uploaded_bytes, "Of all uploaded models");
}

void AddAccess(CLI::App& app, AccessOptions& access) {
  const auto add_file = [&](const std::string& flag, std::string& path, const std::string& help) {
    app.add_option(flag, path, help)->group("Access")->type_name("FILE")->check(wire::CheckNotEmpty);
  };
  add_file("--tls-cert", access.tls_cert, "Use TLS on TCP, with this PEM certificate chain");
  add_file("--tls-key", access.tls_key, "The certificate's PEM private key");
  add_file("--tls-client-ca", access.tls_client_ca, "Require clients' certificates, signed by one of these");
  add_file("--token-file", access.token_file, "Require one of these bearer tokens, one on each line");
  app.add_flag("--insecure", access.insecure, "Allow listening beyond loopback with none of these")
      ->group("Access");
}

void AddMonitoring(CLI::App& app, Flags& flags) {
  const std::string group = "Monitoring";
  app.add_option("--metrics-listen", flags.server.metrics_listen,
                 "Serve /metrics and /healthz by HTTP on HOST:PORT")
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
  app.add_option("--threads", options.engine.native.threads, "Threads for kernels; the default is all cores")
      ->check(CLI::Range(0, 4096).description(""));
  app.add_option("--engine", engine, "What runs requests that do not choose")
      ->capture_default_str()
      ->check(CLI::IsMember({"auto", "jit", "interpreter"}));
  app.add_option("--cpu", options.engine.native.cpu, "Compile for this processor, such as x86-64-v2");
  app.add_option("--drain-seconds", options.drain_seconds, "How long calls may go on after SIGTERM")
      ->capture_default_str()
      ->check(CLI::Range(0.0, 1e6).description(""));
  AddAccess(app, options.access);
  AddMonitoring(app, flags);
  AddLimits(app, options);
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
  BITLATHE_CHECK(
      v1::EngineKind_Parse("ENGINE_KIND_" + absl::AsciiStrToUpper(engine), &options.engine.default_engine));
  return flags;
}

}  // namespace bitlathe::server
