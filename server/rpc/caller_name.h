#pragma once

#include <string>
#include <string_view>

namespace grpc {
class ServerContext;
}

namespace bitlathe::server {

// Empty if the call has none.
std::string_view Metadata(const grpc::ServerContext& context, const char* key);

// What is the same for all the calls of one caller: its host, with its token and its certificate. On this
// host and with neither, it is the secret that owns its resident tensors, or else its connection. It may hold
// secrets, so it is not for the log. `token` is empty unless the server has checked it.
std::string CallerName(const grpc::ServerContext& context, std::string_view token);

}  // namespace bitlathe::server
