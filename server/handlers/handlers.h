// The services' methods. None of them knows of gRPC.
#pragma once

#include <string>
#include <vector>

#include "grpc/health/v1/health.pb.h"
#include "proto/wire/messages.h"
#include "proto/wire/stream.h"
#include "server/handlers/resources.h"

namespace bitlathe::server {

using wire::Parcel;

// In execution.cc.
Status RegisterProgram(const Caller& caller, const Parcel<v1::RegisterProgramRequest>& request,
                       Parcel<v1::RegisterProgramResponse>& response);
Status Execute(const Caller& caller, const Parcel<v1::ExecuteRequest>& request,
               Parcel<v1::ExecuteResponse>& response);
Status ExecuteStream(const Caller& caller, wire::MessageStream& stream);
Status Explain(const Caller& caller, const Parcel<v1::ExplainRequest>& request,
               Parcel<v1::ExplainResponse>& response);

// In resident_calls.cc.
Status PutTensor(const Caller& caller, wire::MessageStream& stream);
Status GetTensor(const Caller& caller, wire::MessageStream& stream);
Status DescribeTensor(const Caller& caller, const Parcel<v1::DescribeTensorRequest>& request,
                      Parcel<v1::ResidentTensor>& response);
Status ListTensors(const Caller& caller, const Parcel<v1::ListTensorsRequest>& request,
                   Parcel<v1::ListTensorsResponse>& response);
Status DropTensor(const Caller& caller, const Parcel<v1::DropTensorRequest>& request,
                  Parcel<v1::DropTensorResponse>& response);

// In health.cc.
Status CheckHealth(const Caller& caller, const Parcel<grpc::health::v1::HealthCheckRequest>& request,
                   Parcel<grpc::health::v1::HealthCheckResponse>& response);
Status WatchHealth(const Caller& caller, wire::MessageStream& stream);

// In reflection.cc.
std::vector<std::string> ReflectionServiceNames();
Status Reflect(const Caller& caller, wire::MessageStream& stream);

}  // namespace bitlathe::server
