// The Bitlathe service, the Open Inference Protocol, and the standard health and reflection services, for
// gRPC.
#pragma once

#include <memory>
#include <vector>

namespace grpc {
class Service;
}

namespace bitlathe::server {

class Access;
struct Resources;

// The arguments must outlive them.
std::vector<std::shared_ptr<grpc::Service>> MakeServices(Resources& resources, const Access& access);

}  // namespace bitlathe::server
