#pragma once

#include <string>
#include <string_view>

#include "compiler/base/status.h"

namespace bitlathe::server {

// Whether it is HOST:PORT or unix:PATH. gRPC would take a bare host, and listen on port 443.
bool IsListenAddress(std::string_view address);

// Fails if a server answers at this Unix socket, which gRPC would unlink and take over without a word.
Status CheckNotTaken(const std::string& path);

}  // namespace bitlathe::server
