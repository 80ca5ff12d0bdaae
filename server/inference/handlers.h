// One function for each method in proto/inference/service.proto. None of them knows of gRPC.
#pragma once

#include <array>

#include "inference/service.pb.h"
#include "proto/wire/stream.h"
#include "server/handlers/resources.h"
#include "server/inference/datatypes.h"

namespace bitlathe::inference {

using server::Caller;
using wire::Parcel;

Status ServerLive(const Caller& caller, const Parcel<pb::ServerLiveRequest>& request,
                  Parcel<pb::ServerLiveResponse>& response);
Status ServerReady(const Caller& caller, const Parcel<pb::ServerReadyRequest>& request,
                   Parcel<pb::ServerReadyResponse>& response);
Status ModelReady(const Caller& caller, const Parcel<pb::ModelReadyRequest>& request,
                  Parcel<pb::ModelReadyResponse>& response);
Status ServerMetadata(const Caller& caller, const Parcel<pb::ServerMetadataRequest>& request,
                      Parcel<pb::ServerMetadataResponse>& response);
Status ModelMetadata(const Caller& caller, const Parcel<pb::ModelMetadataRequest>& request,
                     Parcel<pb::ModelMetadataResponse>& response);
Status ModelInfer(const Caller& caller, const Parcel<pb::ModelInferRequest>& request,
                  Parcel<pb::ModelInferResponse>& response);
Status ModelStreamInfer(const Caller& caller, wire::MessageStream& stream);
Status ModelConfig(const Caller& caller, const Parcel<pb::ModelConfigRequest>& request,
                   Parcel<pb::ModelConfigResponse>& response);
Status ModelStatistics(const Caller& caller, const Parcel<pb::ModelStatisticsRequest>& request,
                       Parcel<pb::ModelStatisticsResponse>& response);
Status RepositoryIndex(const Caller& caller, const Parcel<pb::RepositoryIndexRequest>& request,
                       Parcel<pb::RepositoryIndexResponse>& response);
Status RepositoryModelLoad(const Caller& caller, const Parcel<pb::RepositoryModelLoadRequest>& request,
                           Parcel<pb::RepositoryModelLoadResponse>& response);
Status RepositoryModelUnload(const Caller& caller, const Parcel<pb::RepositoryModelUnloadRequest>& request,
                             Parcel<pb::RepositoryModelUnloadResponse>& response);

// Answers each of Triton's shared-memory methods, without reading the request.
Status RefuseSharedMemory(const Caller& caller, wire::MessageStream& stream);
inline constexpr std::array kSharedMemoryMethods = {
    "SystemSharedMemoryStatus", "SystemSharedMemoryRegister", "SystemSharedMemoryUnregister",
    "CudaSharedMemoryStatus",   "CudaSharedMemoryRegister",   "CudaSharedMemoryUnregister"};

}  // namespace bitlathe::inference
