// gRPC has a health service built in, but reflection cannot describe it, so grpcurl cannot call it. It
// also brings polling threads of its own, which cost every other call a hand-over between threads.
#include <chrono>
#include <thread>

#include "grpc/health/v1/health.pb.h"
#include "server/handlers/handlers.h"

namespace bitlathe::server {
namespace {

using grpc::health::v1::HealthCheckRequest;
using grpc::health::v1::HealthCheckResponse;

constexpr auto kWatchPeriod = std::chrono::milliseconds(100);

// A restart would not mend a model, so a liveness probe asks for this service.
constexpr const char* kLiveness = "liveness";

HealthCheckResponse::ServingStatus StatusOf(const std::string& service, const Resources& resources) {
  if (!service.empty() && service != kLiveness && service != wire::kServiceName &&
      service != inference::kServiceName) {
    return HealthCheckResponse::SERVICE_UNKNOWN;
  }
  const bool is_well = service == kLiveness ? !resources.is_draining : resources.is_ready();
  return is_well ? HealthCheckResponse::SERVING : HealthCheckResponse::NOT_SERVING;
}

}  // namespace

Status CheckHealth(const Caller& caller, const Parcel<HealthCheckRequest>& request,
                   Parcel<HealthCheckResponse>& response) {
  response.message.set_status(StatusOf(request.message.service(), caller.resources));
  if (response.message.status() != HealthCheckResponse::SERVICE_UNKNOWN) return OkStatus();
  return absl::NotFoundError("there is no such service");
}

Status WatchHealth(const Caller& caller, wire::MessageStream& stream) {
  Parcel<HealthCheckRequest> request;
  BITLATHE_TRY(stream.Read(&request));
  caller.entry.StopClock();
  Parcel<HealthCheckResponse> response;
  for (; !caller.has_gone(); std::this_thread::sleep_for(kWatchPeriod)) {
    const bool is_last = caller.resources.is_draining;
    const HealthCheckResponse::ServingStatus status = StatusOf(request.message.service(), caller.resources);
    if (status != response.message.status()) {
      response.message.set_status(status);
      BITLATHE_TRY(stream.Write(response));
    }
    if (is_last) break;
  }
  return OkStatus();
}

}  // namespace bitlathe::server
