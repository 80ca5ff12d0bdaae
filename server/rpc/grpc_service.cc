// Methods are registered as generated code registers them, but with ByteBuffer in place of the message
// types, so that tensors can bypass protobuf's strings.
#include "server/rpc/grpc_service.h"

#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/method_handler.h>

#include <utility>

#include "proto/wire/grpc_types.h"
#include "proto/wire/messages.h"
#include "runtime/guarded.h"
#include "server/rpc/caller_name.h"
#include "server/rpc/inflate.h"

namespace bitlathe::server {
namespace {

using grpc::ByteBuffer;
using grpc::internal::MethodHandler;
using grpc::internal::RpcMethod;
using GrpcStream = grpc::ServerReaderWriter<ByteBuffer, ByteBuffer>;
using GrpcUnaryHandler = grpc::internal::RpcMethodHandler<void, ByteBuffer, ByteBuffer>;
using GrpcStreamHandler = grpc::internal::BidiStreamingHandler<void, ByteBuffer, ByteBuffer>;

constexpr int64_t kLargestMessagesAtOnce = 2;
constexpr int64_t kMaxHealthCheckBytes = 1024;

StatusOr<wire::Bytes> Receive(ByteBuffer& buffer, Resources& resources, Audience audience) {
  const bool is_compressed = wire::IsCompressed(buffer);
  wire::Bytes bytes = wire::TakeBytes(buffer);
  resources.received_bytes += static_cast<int64_t>(bytes.size());
  if (audience != Audience::kClients) {
    if (bytes.size() > kMaxHealthCheckBytes)
      return InvalidArgument("the message is too long for a health check");
    return is_compressed ? Inflate(bytes, kMaxHealthCheckBytes, [](int64_t) { return Gate::Pass(); }) : bytes;
  }
  // A message near the whole quota gets through only by luck, so it is refused always.
  const int64_t limit = resources.engine.options().admission.max_receiving_bytes / kLargestMessagesAtOnce;
  if (bytes.size() > limit) {
    return absl::ResourceExhaustedError(fmt::format(
        "the message has {} bytes, and one may have {} (--max-receiving-bytes): send its tensors in chunks",
        bytes.size(), limit));
  }
  if (!is_compressed) return bytes;
  return Inflate(bytes, limit,
                 [&](int64_t size) { return resources.engine.admission().AdmitInflated(size); });
}

ByteBuffer Send(const wire::Bytes& bytes, Resources& resources) {
  resources.sent_bytes += static_cast<int64_t>(bytes.size());
  return wire::ToByteBuffer(bytes);
}

Status CheckWanted(const grpc::ServerContext& context, const CallTable::Entry& entry) {
  if (std::chrono::system_clock::now() > context.deadline()) {
    return absl::DeadlineExceededError("the call's deadline has passed");
  }
  BITLATHE_TRY(entry.CheckTime());
  return context.IsCancelled() ? absl::CancelledError("the caller has gone") : OkStatus();
}

class ServerStream : public wire::MessageStream {
 public:
  ServerStream(GrpcStream* stream, Resources& resources, Audience audience,
               const wire::ParsePermitter& permitter)
      : MessageStream(permitter), stream_(stream), resources_(resources), audience_(audience) {}

  bool ReadBytes(wire::Bytes* bytes) override {
    ByteBuffer buffer;
    if (!stream_->Read(&buffer)) return false;
    StatusOr<wire::Bytes> received = Receive(buffer, resources_, audience_);
    if (!received.ok()) throw Interrupted{received.status()};
    *bytes = *std::move(received);
    return true;
  }

  bool WriteBytes(const wire::Bytes& bytes) override { return stream_->Write(Send(bytes, resources_)); }

 private:
  GrpcStream* stream_;
  Resources& resources_;
  Audience audience_;
};

struct Method {
  template <typename Work>
  grpc::Status Serve(grpc::ServerContext& context, CallTable::Entry& entry, const Work& work) const {
    CallRecord record(resources.metrics, metrics, [&context] {
      return CallRecord::Origin{context.peer(), std::string(Metadata(context, wire::kRequestIdKey))};
    });
    const CheckpointScope scope([&] { return CheckWanted(context, entry); });
    const Status status = Guarded([&]() -> Status {
      BITLATHE_TRY(Admit(context, entry));
      const CallerShare::Scope caller(ShareOf(context));
      BITLATHE_ASSIGN(const Gate::Pass call, CallerShare::TakeCall());
      return work(Caller{resources, record, entry, [&context] { return context.IsCancelled(); },
                         std::string(Metadata(context, wire::kOwnerKey))});
    });
    record.Finish(status);
    // Clients take a failure without this for a balancer's, and try again.
    if (!status.ok() || record.has_shown_id()) context.AddTrailingMetadata(wire::kRequestIdKey, record.id());
    return wire::ToGrpc(status);
  }

  Status Admit(const grpc::ServerContext& context, const CallTable::Entry& entry) const {
    if (audience == Audience::kClients && access.needs_token()) {
      BITLATHE_TRY(access.CheckToken(Metadata(context, wire::kAuthorizationKey)));
    }
    Status room = audience == Audience::kProbes ? OkStatus() : entry.CheckRoom();
    if (!room.ok()) ++resources.engine.admission().room().refused;
    return room;
  }

  std::shared_ptr<CallerShare> ShareOf(const grpc::ServerContext& context) const {
    if (audience != Audience::kClients) return nullptr;
    // Only the token counts, however the header spells its scheme.
    std::string_view token = access.needs_token() ? Metadata(context, wire::kAuthorizationKey) : "";
    token = token.substr(0, token.find_last_not_of(" \t") + 1);
    token.remove_prefix(token.find_last_of(" \t") + 1);
    return resources.engine.admission().callers().Of(CallerName(context, token));
  }

  CallTable& table() const {
    return audience == Audience::kClients ? resources.calls : resources.health_calls;
  }

  Resources& resources;
  const Access& access;
  MethodMetrics& metrics;
  Audience audience;
};

// Keeps a call in the table until its reply has been sent, which is after our own handler returns.
template <typename GrpcHandler, typename Serve>
class Listed : public MethodHandler {
 public:
  Listed(CallTable& calls, Serve serve) : calls_(calls), serve_(std::move(serve)) {}

  void RunHandler(const HandlerParameter& parameter) override {
    CallTable::Entry entry(calls_, [&] { parameter.server_context->TryCancel(); });
    const auto serve = [&](void*, grpc::ServerContext* context, auto... io) {
      return serve_(*context, entry, io...);
    };
    GrpcHandler(serve, nullptr).RunHandler(parameter);
  }

  void* Deserialize(grpc_call* call, grpc_byte_buffer* request, grpc::Status* status, void** data) override {
    GrpcHandler reader(nullptr, nullptr);
    return static_cast<MethodHandler&>(reader).Deserialize(call, request, status, data);
  }

 private:
  CallTable& calls_;
  Serve serve_;
};

template <typename GrpcHandler, typename Serve>
MethodHandler* NewHandler(CallTable& calls, Serve serve) {
  return new Listed<GrpcHandler, Serve>(calls, std::move(serve));
}

StatusOr<ByteBuffer> Answer(const GrpcService::UnaryHandler& handler, const Caller& caller,
                            ByteBuffer& request, Audience audience) {
  BITLATHE_ASSIGN(const wire::Bytes received, Receive(request, caller.resources, audience));
  BITLATHE_ASSIGN(const wire::Bytes reply, handler(caller, received));
  if (reply.size() > INT32_MAX) return absl::OutOfRangeError("the reply is past protobuf's limit of 2 GiB");
  return Send(reply, caller.resources);
}

}  // namespace

GrpcService::GrpcService(std::string name, Resources& resources, const Access& access)
    : name_(std::move(name)),
      resources_(resources),
      access_(access),
      permitter_([&resources](int64_t bytes) { return resources.engine.admission().AdmitMessage(bytes); }) {}

void GrpcService::Add(const char* name, const StreamHandler& handler, Audience audience) {
  const Method method{resources_, access_, resources_.metrics.methods.emplace_back(name_, name), audience};
  const auto serve = [this, method, handler](grpc::ServerContext& context, CallTable::Entry& entry,
                                             GrpcStream* grpc_stream) {
    ServerStream stream(grpc_stream, resources_, method.audience, permitter_);
    return method.Serve(context, entry, [&](const Caller& caller) { return handler(caller, stream); });
  };
  AddMethod(new grpc::internal::RpcServiceMethod(PathOf(name), RpcMethod::BIDI_STREAMING,
                                                 NewHandler<GrpcStreamHandler>(method.table(), serve)));
}

void GrpcService::AddUnary(const char* name, Audience audience, const UnaryHandler& handler) {
  const Method method{resources_, access_, resources_.metrics.methods.emplace_back(name_, name), audience};
  if (!access_.needs_token() || audience != Audience::kClients) {
    const auto serve = [method, handler](grpc::ServerContext& context, CallTable::Entry& entry,
                                         const ByteBuffer* request, ByteBuffer* response) {
      return method.Serve(context, entry, [&](const Caller& caller) -> Status {
        // gRPC has no more use for the request, and taking it frees it before the reply is sent.
        BITLATHE_ASSIGN(ByteBuffer reply,
                        Answer(handler, caller, *const_cast<ByteBuffer*>(request), method.audience));
        response->Swap(&reply);
        return OkStatus();
      });
    };
    AddMethod(new grpc::internal::RpcServiceMethod(PathOf(name), RpcMethod::NORMAL_RPC,
                                                   NewHandler<GrpcUnaryHandler>(method.table(), serve)));
    return;
  }
  // gRPC receives a unary call's whole message first. As a stream, it is not read until its token has passed.
  const auto serve = [method, handler](grpc::ServerContext& context, CallTable::Entry& entry,
                                       GrpcStream* stream) {
    return method.Serve(context, entry, [&](const Caller& caller) -> Status {
      ByteBuffer request;
      if (!stream->Read(&request)) return InvalidArgument("the call had no request");
      BITLATHE_ASSIGN(const ByteBuffer reply, Answer(handler, caller, request, method.audience));
      stream->WriteLast(reply, {});
      return OkStatus();
    });
  };
  AddMethod(new grpc::internal::RpcServiceMethod(PathOf(name), RpcMethod::BIDI_STREAMING,
                                                 NewHandler<GrpcStreamHandler>(method.table(), serve)));
}

const char* GrpcService::PathOf(const char* name) {
  return paths_.emplace_back(fmt::format("/{}/{}", name_, name)).c_str();
}

}  // namespace bitlathe::server
