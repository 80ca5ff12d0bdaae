#include "server/rpc/service.h"

#include <string>

#include "server/handlers/handlers.h"
#include "server/inference/handlers.h"
#include "server/rpc/grpc_service.h"

namespace bitlathe::server {
namespace {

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

}  // namespace

std::vector<std::shared_ptr<grpc::Service>> MakeServices(Resources& resources, const Access& access) {
  const auto service = std::make_shared<GrpcService>(wire::kServiceName, resources, access);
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

  const auto health = std::make_shared<GrpcService>(wire::kHealthServiceName, resources, access);
  health->Add("Check", CheckHealth, Audience::kProbes);
  health->Add("Watch", WatchHealth, Audience::kAnybody);

  const auto models = std::make_shared<GrpcService>(inference::kServiceName, resources, access);
  models->Add("ServerLive", inference::ServerLive, Audience::kProbes);
  models->Add("ServerReady", inference::ServerReady, Audience::kProbes);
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
    const auto reflection = std::make_shared<GrpcService>(name, resources, access);
    reflection->Add("ServerReflectionInfo", Reflect);
    services.push_back(reflection);
  }
  return services;
}

}  // namespace bitlathe::server
