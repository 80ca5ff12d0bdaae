#include "server/service.h"

#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/method_handler.h>

#include <deque>
#include <functional>
#include <string>

#include "proto/wire/grpc_types.h"
#include "runtime/guarded.h"
#include "server/access.h"
#include "server/handlers.h"
#include "server/inference/handlers.h"

// Methods are registered as generated code registers them, but with ByteBuffer in place of the message
// types, so that tensors can bypass protobuf's strings.

namespace bitlathe::server {
namespace {

using grpc::ByteBuffer;
using grpc::internal::RpcMethod;
using GrpcStream = grpc::ServerReaderWriter<ByteBuffer, ByteBuffer>;

Status GetStats(const Caller& caller, const Parcel<v1::GetStatsRequest>& /*request*/,
                Parcel<v1::Stats>& response) {
  response.message = caller.resources.stats();
  return OkStatus();
}

Status GetServerInfo(const Caller& caller, const Parcel<v1::GetServerInfoRequest>& /*request*/,
                     Parcel<v1::ServerInfo>& response) {
  response.message.set_version(BITLATHE_VERSION);
  response.message.set_shared_memory_socket(caller.resources.shared_memory_socket);
  return OkStatus();
}

Status Ping(const Caller& /*caller*/, const Parcel<v1::PingRequest>& /*request*/,
            Parcel<v1::PingResponse>& /*response*/) {
  return OkStatus();
}

wire::Bytes Receive(const ByteBuffer& buffer, Resources& resources) {
  resources.bytes_received += static_cast<int64_t>(buffer.Length());
  return wire::ToBytes(buffer);
}

ByteBuffer Send(const wire::Bytes& bytes, Resources& resources) {
  resources.bytes_sent += static_cast<int64_t>(bytes.size());
  return wire::ToByteBuffer(bytes);
}

// Empty if there is none.
std::string_view Metadata(const grpc::ServerContext& context, const char* key) {
  const auto found = context.client_metadata().find(key);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

class ServerStream : public wire::Stream {
 public:
  ServerStream(GrpcStream* stream, Resources& resources) : stream_(stream), resources_(resources) {}

  bool ReadBytes(wire::Bytes* bytes) override {
    ByteBuffer buffer;
    if (!stream_->Read(&buffer)) return false;
    *bytes = Receive(buffer, resources_);
    return true;
  }

  bool WriteBytes(const wire::Bytes& bytes) override { return stream_->Write(Send(bytes, resources_)); }

 private:
  GrpcStream* stream_;
  Resources& resources_;
};

// Counts a call as in flight until its reply has been sent, which is after our own handler returns.
template <typename Handler>
class Counted : public grpc::internal::MethodHandler {
 public:
  Counted(Handler handler, std::atomic<int64_t>& count) : handler_(std::move(handler)), count_(count) {}

  void RunHandler(const HandlerParameter& parameter) override {
    ++count_;
    handler_.RunHandler(parameter);
    --count_;
  }

  void* Deserialize(grpc_call* call, grpc_byte_buffer* request, grpc::Status* status, void** data) override {
    return static_cast<MethodHandler&>(handler_).Deserialize(call, request, status, data);
  }

 private:
  Handler handler_;
  std::atomic<int64_t>& count_;
};

class Service : public grpc::Service {
 public:
  Service(std::string name, Resources& resources) : name_(std::move(name)), resources_(resources) {}

  // Methods that are added after this need a token, if the server has any.
  void Guard(const Access& access) { next_guard_ = access.needs_token() ? &access : nullptr; }

  template <typename Request, typename Response>
  void Add(const char* name, Status (*handler)(const Caller&, const Parcel<Request>&, Parcel<Response>&)) {
    AddUnary(name, [handler](const Caller& caller, const wire::Bytes& bytes) -> StatusOr<wire::Bytes> {
      Parcel<Request> request;
      Parcel<Response> response;
      BITLATHE_TRY(wire::Decode(bytes, &request));
      BITLATHE_TRY(handler(caller, request, response));
      return wire::Encode(response);
    });
  }

  // On the wire, a call that streams one way is a call that streams both ways.
  void Add(const char* name, Status (*handler)(const Caller&, wire::Stream&)) {
    const auto serve = [this, method = Describe(name), handler](Service*, grpc::ServerContext* context,
                                                                GrpcStream* grpc_stream) {
      ServerStream stream(grpc_stream, resources_);
      return Serve(method, *context, [&](const Caller& caller) { return handler(caller, stream); });
    };
    AddMethod(new grpc::internal::RpcServiceMethod(
        PathOf(name), RpcMethod::BIDI_STREAMING,
        new Counted(grpc::internal::BidiStreamingHandler<Service, ByteBuffer, ByteBuffer>(serve, this),
                    resources_.calls_in_flight)));
  }

 private:
  struct Method {
    MethodMetrics& metrics;
    const Access* guard;  // Null if anybody may call it.
  };

  using UnaryHandler = std::function<StatusOr<wire::Bytes>(const Caller&, const wire::Bytes&)>;

  void AddUnary(const char* name, const UnaryHandler& handler) {
    const auto serve = [this, method = Describe(name), handler](Service*, grpc::ServerContext* context,
                                                                const ByteBuffer* request,
                                                                ByteBuffer* response) {
      return Serve(method, *context, [&](const Caller& caller) -> Status {
        BITLATHE_ASSIGN(const wire::Bytes reply, handler(caller, Receive(*request, resources_)));
        if (reply.size() > INT32_MAX)
          return absl::OutOfRangeError("the reply is past protobuf's limit of 2 GiB");
        *response = Send(reply, resources_);
        return OkStatus();
      });
    };
    AddMethod(new grpc::internal::RpcServiceMethod(
        PathOf(name), RpcMethod::NORMAL_RPC,
        new Counted(grpc::internal::RpcMethodHandler<Service, ByteBuffer, ByteBuffer>(serve, this),
                    resources_.calls_in_flight)));
  }

  template <typename Work>
  grpc::Status Serve(const Method& method, grpc::ServerContext& context, const Work& work) {
    CallRecord record(resources_.metrics, method.metrics, [&context] {
      return CallRecord::Origin{context.peer(), std::string(Metadata(context, wire::kRequestIdKey))};
    });
    const Status status = Guarded([&] {
      if (method.guard != nullptr)
        BITLATHE_TRY(method.guard->CheckToken(Metadata(context, wire::kAuthorizationKey)));
      return work(Caller{resources_, record, [&context] { return context.IsCancelled(); },
                         std::string(Metadata(context, wire::kOwnerKey))});
    });
    record.Finish(status);
    if (!status.ok() || record.has_shown_id()) context.AddTrailingMetadata(wire::kRequestIdKey, record.id());
    return wire::ToGrpc(status);
  }

  Method Describe(const char* name) {
    return {resources_.metrics.methods.emplace_back(name_, name), next_guard_};
  }

  const char* PathOf(const char* name) {
    return paths_.emplace_back(fmt::format("/{}/{}", name_, name)).c_str();
  }

  std::string name_;
  Resources& resources_;
  const Access* next_guard_ = nullptr;
  std::deque<std::string> paths_;  // gRPC keeps the pointers.
};

}  // namespace

std::vector<std::shared_ptr<grpc::Service>> MakeServices(Resources& resources, const Access& access) {
  const auto service = std::make_shared<Service>(wire::kServiceName, resources);
  service->Guard(access);
  service->Add("RegisterProgram", RegisterProgram);
  service->Add("Execute", Execute);
  service->Add("ExecuteStream", ExecuteStream);
  service->Add("Explain", Explain);
  service->Add("PutTensor", PutTensor);
  service->Add("GetTensor", GetTensor);
  service->Add("DescribeTensor", DescribeTensor);
  service->Add("ListTensors", ListTensors);
  service->Add("DropTensor", DropTensor);
  service->Add("GetStats", GetStats);
  service->Add("GetServerInfo", GetServerInfo);
  service->Add("Ping", Ping);

  const auto health = std::make_shared<Service>(wire::kHealthServiceName, resources);
  health->Add("Check", CheckHealth);
  health->Add("Watch", WatchHealth);

  const auto models = std::make_shared<Service>(inference::kServiceName, resources);
  models->Add("ServerLive", inference::ServerLive);
  models->Add("ServerReady", inference::ServerReady);
  models->Guard(access);
  models->Add("ModelReady", inference::ModelReady);
  models->Add("ServerMetadata", inference::ServerMetadata);
  models->Add("ModelMetadata", inference::ModelMetadata);
  models->Add("ModelInfer", inference::ModelInfer);
  models->Add("ModelStreamInfer", inference::ModelStreamInfer);
  models->Add("ModelConfig", inference::ModelConfig);
  models->Add("ModelStatistics", inference::ModelStatistics);
  models->Add("RepositoryIndex", inference::RepositoryIndex);
  models->Add("RepositoryModelLoad", inference::RepositoryModelLoad);
  models->Add("RepositoryModelUnload", inference::RepositoryModelUnload);
  for (const char* name : inference::kSharedMemoryMethods) models->Add(name, inference::RefuseSharedMemory);

  std::vector<std::shared_ptr<grpc::Service>> services = {service, health, models};
  for (const std::string& name : ReflectionServiceNames()) {
    const auto reflection = std::make_shared<Service>(name, resources);
    reflection->Guard(access);
    reflection->Add("ServerReflectionInfo", Reflect);
    services.push_back(reflection);
  }
  return services;
}

}  // namespace bitlathe::server
