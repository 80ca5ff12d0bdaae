#include "server/server.h"

#include <grpc/grpc.h>
#include <grpcpp/resource_quota.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "proto/wire/grpc_types.h"
#include "proto/wire/messages.h"
#include "server/access/tls_credentials.h"
#include "server/handlers/resources.h"
#include "server/inference/repository.h"
#include "server/monitoring/metrics_endpoint.h"
#include "server/rpc/listen_address.h"
#include "server/rpc/service.h"
#include "server/storage/region_listener.h"

namespace bitlathe::server {
namespace {

// gRPC starts a thread when none is left polling, and by default ends it after the call.
constexpr int kMaxIdleThreads = 8;

constexpr int64_t kLeastWindow = int64_t{64} << 10;
constexpr int64_t kMostWindow = int64_t{8} << 20;

constexpr int kLeastPingIntervalMs = 500;

constexpr auto kDrainPeriod = std::chrono::milliseconds(25);

bool IsUnix(const std::string& address) { return wire::UnixPath(address).has_value(); }

void SetPort(std::string& address, int port) {
  address.replace(address.rfind(':') + 1, std::string::npos, std::to_string(port));
}

Status CheckExposure(const std::string& address, const AccessOptions& access) {
  BITLATHE_ASSIGN(const bool is_local, IsLocal(address));
  if (is_local || (access.has_tls() && access.identifies_callers())) return OkStatus();
  if (access.insecure) {
    if (access.has_tokens())
      spdlog::warn("without TLS, tokens and tensors travel to {} in the clear", address);
    return OkStatus();
  }
  const char* remedy =
      access.has_tls() ? "TLS alone lets anybody call: add --token-file or --tls-client-ca"
      : access.has_tokens()
          ? "tokens would travel in the clear: add --tls-cert and --tls-key"
          : "nothing guards it: give --tls-cert and --tls-key, with --token-file or --tls-client-ca";
  return absl::FailedPreconditionError(
      fmt::format("other hosts could reach it, and {}, or else --insecure", remedy));
}

Status CheckAddresses(const ServerOptions& options) {
  for (const std::string& address : options.listen) {
    const std::string context = "cannot listen on " + address;
    BITLATHE_TRY(wire::WithContext(CheckExposure(address, options.access), context));
    BITLATHE_TRY(wire::WithContext(CheckNotTaken(address), context));
  }
  if (options.metrics_listen.empty()) return OkStatus();
  return wire::WithContext(CheckNotTaken(options.metrics_listen),
                           "cannot listen on " + options.metrics_listen);
}

// gRPC receives a whole message before a handler can refuse it, so only gRPC can bound those bytes. Past
// its quota it resets calls.
void BoundReceiving(const ServerOptions& options, grpc::ServerBuilder& builder) {
  const int64_t quota = options.engine.admission.max_receiving_bytes;
  builder.SetResourceQuota(grpc::ResourceQuota().Resize(quota));
  builder.SetMaxReceiveMessageSize(INT32_MAX);
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);  // See inflate.h.

  // A stream that waits in the queue goes on receiving until its window is full, so the windows must fit
  // in the quota. Left to itself, gRPC widens them all.
  const auto window =
      static_cast<int>(std::clamp(quota / options.calls.max_calls, kLeastWindow, kMostWindow));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES, window);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, window);
}

// A client that vanishes sends no word of it, and its streams would keep their threads and memory.
void KeepAlive(double seconds, grpc::ServerBuilder& builder) {
  const auto period_ms = static_cast<int>(seconds * 1000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, period_ms);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, period_ms / 2);
  builder.AddChannelArgument(wire::kPingTimeoutArgument, period_ms / 2);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // Left to itself, gRPC hangs up on a client that pings more than once in five minutes, or between calls.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, kLeastPingIntervalMs);
}

}  // namespace

// Each part uses those above it.
struct Server::Parts {
  ServerOptions options;
  std::unique_ptr<Access> access;
  std::unique_ptr<AdmittedEngine> engine;
  std::unique_ptr<Resources> resources;
  std::unique_ptr<RegionListener> region_listener;
  std::vector<std::shared_ptr<grpc::Service>> services;
  std::vector<std::shared_ptr<grpc::ServerCredentials>> credentials;
  std::unique_ptr<grpc::Server> grpc;
  std::unique_ptr<MetricsEndpoint> metrics;
};

Server::Server() : parts_(std::make_unique<Parts>()) {}

StatusOr<std::unique_ptr<Server>> Server::Start(ServerOptions options) {
  options.engine.hooks.on_compile_failure = [](const Status& failure) {
    if (absl::IsUnavailable(failure)) return;  // The server is stopping.
    spdlog::error("a compile failed, so the interpreter will answer: {}", failure.ToString());
  };
  BITLATHE_TRY(CheckAddresses(options));
  std::unique_ptr<Server> server(new Server);
  Parts& parts = *server->parts_;
  BITLATHE_ASSIGN(parts.access, Access::Load(options.access));
  BITLATHE_ASSIGN(parts.engine, AdmittedEngine::Create(options.engine));
  const Quota* total = &parts.engine->admission().total();
  parts.resources.reset(
      new Resources{*parts.engine, ResidentStore(options.residents, &parts.engine->core().pool(), total),
                    RegionTable(options.max_shared_bytes, options.counts_shared_bytes ? total : nullptr),
                    CallTable(options.calls), CallTable(options.calls), options.max_input_bytes});
  parts.resources->models = std::make_shared<inference::Repository>(options.models, *parts.engine);
  BITLATHE_TRY(wire::WithContext(parts.resources->models->LoadFolder(), options.models.folder));
  parts.services = MakeServices(*parts.resources, *parts.access);
  parts.options = std::move(options);
  // First, so that it is there by the time that a client finds the server up.
  if (parts.options.max_shared_bytes > 0) server->ListenForRegions();
  BITLATHE_TRY(server->Listen());
  if (!parts.options.metrics_listen.empty()) BITLATHE_TRY(server->ServeMetrics());
  return server;
}

void Server::ListenForRegions() {
  std::vector<std::string> paths;
  for (const std::string& address : parts_->options.listen) {
    if (const auto path = wire::UnixPath(address)) paths.push_back(wire::SharedMemoryPath(*path));
  }
  // An abstract socket is reachable from just where the loopback interface is.
  std::string name;
  if (!std::ranges::all_of(parts_->options.listen, IsUnix)) {
    name = std::string(wire::kAbstractPrefix) + wire::UnguessableId();
    paths.push_back(wire::AbstractPath(name));
  }
  auto listener =
      RegionListener::Start(paths, &parts_->resources->regions, parts_->options.access.identifies_callers());
  if (!listener.ok()) {
    spdlog::warn("shared memory is off: {}", std::string(listener.status().message()));
    return;
  }
  parts_->region_listener = *std::move(listener);
  parts_->resources->shared_memory_socket = name;
}

Status Server::Listen() {
  wire::KeepGrpcRunning();
  grpc::ServerBuilder builder;
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);  // Or a second server would share the traffic.
  BoundReceiving(parts_->options, builder);
  KeepAlive(parts_->options.keepalive_seconds, builder);
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, kMaxIdleThreads);
  for (const auto& service : parts_->services) builder.RegisterService(service.get());
  std::vector<std::string>& addresses = parts_->options.listen;
  std::vector<int> ports(addresses.size());
  for (size_t i = 0; i < addresses.size(); ++i) {
    // A Unix socket has its file's permissions, and no host name for a certificate to vouch for.
    const bool has_tls = parts_->options.access.has_tls() && !IsUnix(addresses[i]);
    parts_->credentials.push_back(has_tls ? MakeTlsCredentials(*parts_->access)
                                          : grpc::InsecureServerCredentials());
    builder.AddListeningPort(addresses[i], parts_->credentials.back(), &ports[i]);
  }
  parts_->grpc = builder.BuildAndStart();
  for (size_t i = 0; i < addresses.size(); ++i) {
    if (ports[i] == 0) return absl::UnavailableError("cannot listen on " + addresses[i]);
    if (!IsUnix(addresses[i])) SetPort(addresses[i], ports[i]);
  }
  BITLATHE_CHECK(parts_->grpc != nullptr);
  return OkStatus();
}

Status Server::ServeMetrics() {
  std::string& address = parts_->options.metrics_listen;
  BITLATHE_ASSIGN(parts_->metrics, MetricsEndpoint::Start(address, *parts_->resources));
  SetPort(address, parts_->metrics->port());
  return OkStatus();
}

Server::~Server() {
  if (parts_->grpc == nullptr) return;
  parts_->resources->is_draining = true;
  // gRPC's socket goes now, and a new server may take both paths while this one drains.
  if (parts_->region_listener != nullptr) parts_->region_listener->RemoveFiles();
  const std::chrono::duration<double> drain(parts_->options.drain_seconds);
  const auto deadline =
      std::chrono::system_clock::now() + std::chrono::ceil<std::chrono::milliseconds>(drain);
  const std::jthread shutdown([&] { parts_->grpc->Shutdown(deadline); });
  parts_->metrics.reset();
  // Shutdown also waits for idle clients to hang up, which they do only when they next make a call.
  int64_t unfinished = parts_->resources->calls.size();
  for (int quiet_periods = 0; quiet_periods < 2;) {
    if (std::chrono::system_clock::now() <= deadline) unfinished = parts_->resources->calls.size();
    std::this_thread::sleep_for(kDrainPeriod);
    quiet_periods =
        parts_->resources->calls.size() + parts_->resources->health_calls.size() == 0 ? quiet_periods + 1 : 0;
    if (quiet_periods > 1 || std::chrono::system_clock::now() > deadline)
      parts_->engine->core().StopCompiling();
  }
  if (unfinished > 0) spdlog::warn("cancelled {} calls that were still open (--drain-seconds)", unfinished);
  grpc_server_cancel_all_calls(parts_->grpc->c_server());
}

const std::vector<std::string>& Server::addresses() const { return parts_->options.listen; }

const std::string& Server::metrics_address() const { return parts_->options.metrics_listen; }

}  // namespace bitlathe::server
