#pragma once

#include <string>
#include <string_view>

#include "compiler/base/status.h"

namespace bitlathe::server {

bool IsHostAndPort(std::string_view address);

// Whether it is HOST:PORT or unix:PATH. gRPC would take a bare host, and listen on port 443.
bool IsListenAddress(std::string_view address);

// Whether only this host can reach it: a Unix socket, or a name all of whose addresses are loopback.
StatusOr<bool> IsLocal(const std::string& address);

// Fails if another server has any part of it. gRPC would unlink a Unix socket and take it over without a
// word, and is content with IPv4 if only IPv6 is taken, or the reverse.
Status CheckNotTaken(const std::string& address);

}  // namespace bitlathe::server
