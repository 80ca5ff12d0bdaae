#pragma once

#include <memory>

namespace grpc {
class ServerCredentials;
}

namespace bitlathe::server {

class Access;

// For one listening address. Each new connection gets the certificates that `access` has then. Both the
// result and `access` must outlive the gRPC server.
std::shared_ptr<grpc::ServerCredentials> MakeTlsCredentials(const Access& access);

}  // namespace bitlathe::server
