#include "client/cpp/channel.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/rpc_method.h>
#include <grpcpp/support/sync_stream.h>

#include <algorithm>
#include <filesystem>
#include <thread>
#include <utility>

#include "proto/wire/credentials.h"
#include "proto/wire/grpc_types.h"
#include "proto/wire/messages.h"
#include "proto/wire/unix_socket.h"

// These are the calls that a generated stub makes, with ByteBuffer in place of the message types.

namespace bitlathe::client {
namespace {

using grpc::ByteBuffer;
using grpc::internal::RpcMethod;

std::string PathOf(std::string_view method) {
  return method.starts_with('/') ? std::string(method) : fmt::format("/{}/{}", wire::kServiceName, method);
}

StatusOr<std::shared_ptr<grpc::ChannelCredentials>> ReadCredentials(const TlsOptions& tls) {
  if (tls.cert_file.empty() != tls.key_file.empty()) {
    return InvalidArgument("a client's certificate and its key go together");
  }
  grpc::SslCredentialsOptions pem;
  if (!tls.ca_file.empty()) {
    BITLATHE_ASSIGN(const wire::CredentialFile authorities, wire::ReadCredentialFile(tls.ca_file));
    BITLATHE_TRY(wire::CheckCertificates(authorities));
    pem.pem_root_certs = authorities.text;
  }
  if (!tls.cert_file.empty()) {
    BITLATHE_ASSIGN(const wire::CredentialFile chain, wire::ReadCredentialFile(tls.cert_file));
    BITLATHE_ASSIGN(const wire::CredentialFile key, wire::ReadCredentialFile(tls.key_file));
    BITLATHE_TRY(wire::CheckIdentity(chain, key));
    pem.pem_cert_chain = chain.text;
    pem.pem_private_key = key.text;
  }
  return grpc::SslCredentials(pem);
}

// For a TCP server that has never answered. One that dislikes a client's TLS just hangs up.
const char* AdviceOn(const std::string& failure, bool has_tls) {
  const auto mentions = [text = absl::AsciiStrToLower(failure)](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words, [&](const char* word) { return absl::StrContains(text, word); });
  };
  if (mentions(
          {"refused", "resol", "unreachable", "timeout", "timed out", "no route", "http2 header", "cancel"}))
    return "";
  if (!has_tls) return "; if the server uses TLS, so must the client";
  if (mentions({"handshake", "peer name", "verif"})) {
    return "; check that the server uses TLS, with a certificate that names it and that the client's CA "
           "signed";
  }
  return "; the server may want a client certificate, signed by a CA that it trusts";
}

// gRPC resets a stream or a connection in these ways when the server's buffers are full.
bool WasShed(const grpc::Status& status) {
  const std::string& message = status.error_message();
  return (status.error_code() == grpc::RESOURCE_EXHAUSTED && absl::StrContains(message, "RST_STREAM")) ||
         absl::StrContains(message, "Buffers full");
}

// A network may lose a server without a word. A call then fails within 20 s, and a connection within 5.
void NoticeSilence(grpc::ChannelArguments& arguments) {
  constexpr int kPingMs = 10'000;
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, kPingMs);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, kPingMs);
  arguments.SetInt(wire::kPingTimeoutArgument, kPingMs);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  arguments.SetInt(GRPC_ARG_MIN_RECONNECT_BACKOFF_MS, 5000);  // Despite its name, the time to connect.
}

class FailedCall : public StreamingCall {
 public:
  explicit FailedCall(Status status) : status_(std::move(status)) {}

  bool ReadBytes(wire::Bytes* /*bytes*/) override { return false; }
  bool WriteBytes(const wire::Bytes& /*bytes*/) override { return false; }
  void FinishWriting() override {}
  Status Finish() override { return status_; }
  void Cancel() override {}

 private:
  Status status_;
};

}  // namespace

class Channel::GrpcStreamingCall : public StreamingCall {
 public:
  GrpcStreamingCall(const Channel& channel, std::string_view method, Deadline deadline)
      : channel_(channel), path_(PathOf(method)) {
    channel.Configure(context_, deadline);
    call_.reset(grpc::internal::ClientReaderWriterFactory<ByteBuffer, ByteBuffer>::Create(
        channel.channel_.get(), RpcMethod(path_.c_str(), RpcMethod::BIDI_STREAMING), &context_));
  }

  ~GrpcStreamingCall() override {
    if (status_) return;
    GrpcStreamingCall::Cancel();
    Drain().IgnoreError();
  }

  bool ReadBytes(wire::Bytes* bytes) override {
    ByteBuffer buffer;
    has_ended_ = has_ended_ || !call_->Read(&buffer);
    if (has_ended_) return false;
    *bytes = wire::TakeBytes(buffer);
    return true;
  }

  bool WriteBytes(const wire::Bytes& bytes) override { return call_->Write(wire::ToByteBuffer(bytes)); }
  void FinishWriting() override { call_->WritesDone(); }
  Status Finish() override { return status_ ? *status_ : Drain(); }

  void Cancel() override {
    if (has_ended_) return;
    is_cancelled_ = true;
    context_.TryCancel();
  }

 private:
  Status Drain() {
    for (wire::Bytes unread; GrpcStreamingCall::ReadBytes(&unread);) unread = {};
    const grpc::Status status = call_->Finish();
    const bool is_own_doing = is_cancelled_ && status.error_code() == grpc::CANCELLED;
    return status_.emplace(is_own_doing ? wire::FromGrpc(status) : channel_.Explained(status, context_));
  }

  const Channel& channel_;
  std::string path_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<ByteBuffer, ByteBuffer>> call_;
  bool has_ended_ = false;
  bool is_cancelled_ = false;
  std::optional<Status> status_;
};

Channel::Channel(std::string address, const ClientOptions& options)
    : address_(std::move(address)),
      options_(options),
      owner_(options.owner.empty() ? wire::UnguessableId() : absl::CEscape(options.owner)),
      has_tls_(options.tls && !wire::UnixPath(address_)) {
  setup_ = SetUp();
}

Status Channel::SetUp() {
  // gRPC would look these up as hosts' names.
  if (address_.starts_with('/') || address_.starts_with("http://") || address_.starts_with("https://") ||
      address_.starts_with("grpc://")) {
    return InvalidArgument("'{}' is no address: write HOST:PORT, unix:PATH or dns:///HOST:PORT", address_);
  }
  BITLATHE_TRY(LoadToken());
  wire::KeepGrpcRunning();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // By default a client can stay away from a restarted server for two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (!wire::UnixPath(address_)) NoticeSilence(arguments);
  if (is_loopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  if (address_.starts_with("dns:") || address_.starts_with("ipv4:") || address_.starts_with("ipv6:")) {
    arguments.SetLoadBalancingPolicyName("round_robin");
  }
  std::shared_ptr<grpc::ChannelCredentials> credentials = grpc::InsecureChannelCredentials();
  if (has_tls_) {
    BITLATHE_ASSIGN(credentials, ReadCredentials(*options_.tls));
    if (!options_.tls->server_name.empty()) arguments.SetSslTargetNameOverride(options_.tls->server_name);
  }
  channel_ = grpc::CreateCustomChannel(address_, credentials, arguments);
  return OkStatus();
}

Status Channel::LoadToken() const {
  std::string token(absl::StripAsciiWhitespace(options_.token));
  if (options_.token.empty()) {
    if (options_.token_file.empty()) return OkStatus();
    BITLATHE_ASSIGN(const wire::CredentialFile file, wire::ReadCredentialFile(options_.token_file));
    BITLATHE_ASSIGN(const std::vector<std::string> tokens, wire::ParseTokens(file));
    token = tokens.front();
  }
  if (!wire::IsToken(token)) return InvalidArgument("a token is one word of printable ASCII characters");
  const std::scoped_lock lock(token_mutex_);
  authorization_ = "Bearer " + token;
  return OkStatus();
}

bool Channel::ReloadToken() const {
  std::error_code ignored;  // A pipe can be read only once.
  return options_.token.empty() && std::filesystem::is_regular_file(options_.token_file, ignored) &&
         LoadToken().ok();
}

bool Channel::is_connected() const { return setup_.ok() && channel_->GetState(false) == GRPC_CHANNEL_READY; }

Deadline Channel::NewDeadline() const {
  return options_.timeout ? std::chrono::system_clock::now() + *options_.timeout : Deadline::max();
}

void Channel::Pause(Deadline until) const {
  if (setup_.ok()) channel_->WaitForConnected(until);
  std::this_thread::sleep_until(until);
}

bool Channel::is_loopback() const {
  return address_.starts_with("127.0.0.1:") || address_.starts_with("localhost:") ||
         address_.starts_with("[::1]:");
}

std::unique_ptr<StreamingCall> Channel::Open(std::string_view method, Deadline deadline) const {
  if (!setup_.ok()) return std::make_unique<FailedCall>(setup_);
  return std::make_unique<GrpcStreamingCall>(*this, method, deadline);
}

StatusOr<wire::Bytes> Channel::Exchange(std::string_view method, const wire::Bytes& request,
                                        Deadline deadline) const {
  BITLATHE_TRY(setup_);
  if (request.size() > INT32_MAX) return InvalidArgument("the request is past protobuf's limit of 2 GiB");
  const std::string path = PathOf(method);
  grpc::ClientContext context;
  Configure(context, deadline);
  ByteBuffer reply;
  const grpc::Status status =
      grpc::internal::BlockingUnaryCall(channel_.get(), RpcMethod(path.c_str(), RpcMethod::NORMAL_RPC),
                                        &context, wire::ToByteBuffer(request), &reply);
  BITLATHE_TRY(Explained(status, context));
  return wire::TakeBytes(reply);
}

void Channel::Configure(grpc::ClientContext& context, Deadline deadline) const {
  context.AddMetadata(wire::kOwnerKey, owner_);
  context.set_deadline(deadline);
  const std::scoped_lock lock(token_mutex_);
  if (!authorization_.empty()) context.AddMetadata(wire::kAuthorizationKey, authorization_);
}

Status Channel::Explained(const grpc::Status& status, const grpc::ClientContext& context) const {
  // Every failure of the server's own has an id.
  const auto& trailers = context.GetServerTrailingMetadata();
  const auto id = status.ok() ? trailers.end() : trailers.find(wire::kRequestIdKey);
  const bool is_from_server = status.ok() || id != trailers.end();
  const bool was_shed = !is_from_server && WasShed(status);
  if (is_from_server || was_shed) has_answered_ = true;

  std::string message = status.error_message();
  if (was_shed) {
    return absl::UnavailableError(fmt::format(
        "the server at {} had no room to receive the call (--max-receiving-bytes): {}", address_, message));
  }
  switch (status.error_code()) {
    case grpc::INTERNAL:
    case grpc::UNKNOWN:
      if (is_from_server) {
        message += fmt::format(" (request {})", std::string_view(id->second.data(), id->second.size()));
        return wire::FromGrpc({status.error_code(), message});
      }
      [[fallthrough]];  // A balancer that loses its replica resets the stream.
    case grpc::CANCELLED:
    case grpc::UNAVAILABLE:
      if (!has_answered_ && !wire::UnixPath(address_)) message += AdviceOn(message, has_tls_);
      return absl::UnavailableError(fmt::format("cannot reach a server at {}: {}", address_, message));
    default: return wire::FromGrpc(status);
  }
}

}  // namespace bitlathe::client
