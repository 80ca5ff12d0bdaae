#include "server/listen_address.h"

#include <sys/socket.h>

#include <charconv>
#include <cstdint>
#include <filesystem>

#include "proto/wire/unix_socket.h"

namespace bitlathe::server {

bool IsListenAddress(std::string_view address) {
  if (const auto path = wire::UnixPath(address)) return !path->empty();
  const size_t colon = address.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return false;
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(address.begin() + colon + 1, address.end(), port);
  return error == std::errc() && end == address.end();
}

Status CheckNotTaken(const std::string& path) {
  Status probe = wire::Connect(path, SOCK_STREAM | SOCK_NONBLOCK).status();
  if (absl::IsInvalidArgument(probe)) return probe;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return OkStatus();
  if (!std::filesystem::is_socket(path, ignored)) return absl::AlreadyExistsError("a file is in the way");
  // Only a refused connection shows that the socket's server has gone: a full queue does not.
  if (!absl::IsNotFound(probe)) return absl::AlreadyExistsError("another server is listening there");
  return OkStatus();
}

}  // namespace bitlathe::server
