#pragma once

namespace bitlathe::server {

// Sends what gRPC and protobuf log to spdlog's default logger, in place of standard error. Their errors
// become warnings, since most are a client's doing: a failed handshake, or a string that is not UTF-8.
void ForwardLibraryLogs();

}  // namespace bitlathe::server
