// The Bitlathe service, the standard health service and the Open Inference Protocol, for gRPC.
#pragma once

#include <memory>
#include <vector>

namespace grpc {
class Service;
}

namespace bitlathe::server {

struct Resources;

// `resources` must outlive them.
std::vector<std::shared_ptr<grpc::Service>> MakeServices(Resources& resources);

}  // namespace bitlathe::server
