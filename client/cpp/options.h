// How a Client reaches its server.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace bitlathe::client {

struct Progress {
  bool sending;  // Otherwise receiving.
  int64_t done_bytes;
  int64_t total_bytes;
};

// The files are PEM, and are read when the Client is made.
struct TlsOptions {
  // Who may have signed the server's certificate. By default, the system's authorities.
  std::string ca_file;
  // The name that the certificate must have. By default, the address's host.
  std::string server_name;
  // For mutual TLS.
  std::string cert_file;
  std::string key_file;
};

struct ClientOptions {
  // For each call with all its retries, and for the whole of a Stream. There is none by default.
  std::optional<std::chrono::milliseconds> timeout;
  // Tensor data past this size travels in chunks. So do inputs that might not fit in a server's messages.
  int64_t max_inline_bytes = int64_t{16} << 20;
  // Called as chunks pass.
  std::function<void(const Progress&)> on_progress;
  // The secret under which resident tensors are listed. By default it is random,
  // and so known to this client alone.
  std::string owner;

  // How often to repeat a call that was cut off, or that found the server busy.
  int retries = 8;

  // Set for TLS. A Unix socket never has it.
  std::optional<TlsOptions> tls;
  // A bearer token, or else a file whose first token is used. The file is read again when a server refuses
  // it.
  std::string token;
  std::string token_file;
};

}  // namespace bitlathe::client
