// The Bitlathe service of service.proto, for gRPC.
#pragma once

#include <memory>

namespace grpc {
class Service;
}

namespace bitlathe::server {

struct Resources;

// `resources` must outlive it.
std::shared_ptr<grpc::Service> MakeService(Resources& resources);

}  // namespace bitlathe::server
