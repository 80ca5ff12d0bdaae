#include "server/service.h"

#include <absl/strings/escaping.h>
#include <grpcpp/impl/rpc_service_method.h>
#include <grpcpp/impl/service_type.h>
#include <grpcpp/server_context.h>
#include <grpcpp/support/method_handler.h>
#include <spdlog/spdlog.h>

#include <deque>
#include <functional>
#include <string>

#include "proto/wire/grpc_types.h"
#include "runtime/guarded.h"
#include "runtime/stopwatch.h"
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
  const Resources& resources = caller.resources;
  v1::Stats& stats = response.message;
  stats = resources.engine.stats();
  stats.set_resident_tensors(resources.residents.size());
  stats.set_resident_bytes(resources.residents.bytes());
  stats.set_shared_regions(resources.regions.size());
  stats.set_shared_bytes(resources.regions.bytes());
  stats.set_bytes_received(resources.bytes_received);
  stats.set_bytes_sent(resources.bytes_sent);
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

absl::Cord Receive(const ByteBuffer& buffer, Resources& resources) {
  resources.bytes_received += static_cast<int64_t>(buffer.Length());
  return wire::ToCord(buffer);
}

ByteBuffer Send(const absl::Cord& bytes, Resources& resources) {
  resources.bytes_sent += static_cast<int64_t>(bytes.size());
  return wire::ToByteBuffer(bytes);
}

class ServerStream : public wire::Stream {
 public:
  ServerStream(GrpcStream* stream, Resources& resources) : stream_(stream), resources_(resources) {}

  bool ReadBytes(absl::Cord* bytes) override {
    ByteBuffer buffer;
    if (!stream_->Read(&buffer)) return false;
    *bytes = Receive(buffer, resources_);
    return true;
  }

  bool WriteBytes(const absl::Cord& bytes) override { return stream_->Write(Send(bytes, resources_)); }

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

  template <typename Request, typename Response>
  void Add(const char* name, Status (*handler)(const Caller&, const Parcel<Request>&, Parcel<Response>&)) {
    AddUnary(name, [handler](const Caller& caller, const absl::Cord& bytes) -> StatusOr<absl::Cord> {
      Parcel<Request> request;
      Parcel<Response> response;
      BITLATHE_TRY(wire::Decode(bytes, &request.message, &request.payloads));
      BITLATHE_TRY(handler(caller, request, response));
      return wire::Encode(response.message, response.payloads);
    });
  }

  // On the wire, a call that streams one way is a call that streams both ways.
  void Add(const char* name, Status (*handler)(const Caller&, wire::Stream&)) {
    const auto serve = [this, name, handler](Service*, grpc::ServerContext* context,
                                             GrpcStream* grpc_stream) {
      ServerStream stream(grpc_stream, resources_);
      return Serve(name, *context, [&](const Caller& caller) { return handler(caller, stream); });
    };
    AddMethod(new grpc::internal::RpcServiceMethod(
        PathOf(name), RpcMethod::BIDI_STREAMING,
        new Counted(grpc::internal::BidiStreamingHandler<Service, ByteBuffer, ByteBuffer>(serve, this),
                    resources_.calls_in_flight)));
  }

 private:
  using UnaryHandler = std::function<StatusOr<absl::Cord>(const Caller&, const absl::Cord&)>;

  void AddUnary(const char* name, const UnaryHandler& handler) {
    const auto serve = [this, name, handler](Service*, grpc::ServerContext* context,
                                             const ByteBuffer* request, ByteBuffer* response) {
      return Serve(name, *context, [&](const Caller& caller) -> Status {
        BITLATHE_ASSIGN(const absl::Cord reply, handler(caller, Receive(*request, resources_)));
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
  grpc::Status Serve(const char* name, const grpc::ServerContext& context, const Work& work) {
    const Stopwatch stopwatch;
    Caller caller{resources_, [&context] { return context.IsCancelled(); }};
    const auto& metadata = context.client_metadata();
    if (const auto owner = metadata.find(wire::kOwnerKey); owner != metadata.end()) {
      caller.owner.assign(owner->second.data(), owner->second.size());
    }
    const Status status = Guarded([&] { return work(caller); });
    const auto level = absl::IsInternal(status) ? spdlog::level::err : spdlog::level::debug;
    if (spdlog::should_log(level)) {
      // A message quotes the user's text, which must not be able to forge a line.
      spdlog::log(level, "{} from {} in {:.3f} ms: {}", name, context.peer(), 1e3 * stopwatch.Elapsed(),
                  absl::Utf8SafeCHexEscape(status.ToString()));
    }
    return wire::ToGrpc(status);
  }

  const char* PathOf(const char* name) {
    return paths_.emplace_back(fmt::format("/{}/{}", name_, name)).c_str();
  }

  std::string name_;
  Resources& resources_;
  std::deque<std::string> paths_;  // gRPC keeps the pointers.
};

}  // namespace

std::vector<std::shared_ptr<grpc::Service>> MakeServices(Resources& resources) {
  const auto service = std::make_shared<Service>(wire::kServiceName, resources);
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

  const auto health = std::make_shared<Service>("grpc.health.v1.Health", resources);
  health->Add("Check", CheckHealth);
  health->Add("Watch", WatchHealth);

  const auto models = std::make_shared<Service>(inference::kServiceName, resources);
  models->Add("ServerLive", inference::ServerLive);
  models->Add("ServerReady", inference::ServerReady);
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
  return {service, health, models};
}

}  // namespace bitlathe::server
