#include "server/rpc/listen_address.h"

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <vector>

#include "proto/wire/unix_socket.h"

namespace bitlathe::server {
namespace {

union Endpoint {
  sockaddr any;
  sockaddr_in v4;
  sockaddr_in6 v6;
};

bool IsV4(const Endpoint& endpoint) { return endpoint.any.sa_family == AF_INET; }

bool IsLoopback(const Endpoint& endpoint) {
  if (IsV4(endpoint)) return ntohl(endpoint.v4.sin_addr.s_addr) >> 24 == IN_LOOPBACKNET;
  const in6_addr& host = endpoint.v6.sin6_addr;
  return IN6_IS_ADDR_LOOPBACK(&host) || (IN6_IS_ADDR_V4MAPPED(&host) && host.s6_addr[12] == IN_LOOPBACKNET);
}

StatusOr<std::vector<Endpoint>> Resolve(const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  // gRPC takes either wildcard for both, which is what getaddrinfo gives for no host.
  const bool is_wildcard = host == "0.0.0.0" || host == "::";
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(is_wildcard ? nullptr : host.c_str(), &address[colon + 1], &hints, &found)) {
    return InvalidArgument("{}", gai_strerror(error));
  }
  std::vector<Endpoint> endpoints;
  for (const addrinfo* each = found; each != nullptr; each = each->ai_next) {
    std::memcpy(&endpoints.emplace_back(), each->ai_addr,
                std::min<size_t>(each->ai_addrlen, sizeof(Endpoint)));
  }
  freeaddrinfo(found);
  return endpoints;
}

// The errno of binding to it, or 0.
int TryToBind(const Endpoint& endpoint) {
  const wire::Descriptor probe(socket(endpoint.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!probe.is_open()) return errno;
  const int on = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);  // Closed connections do not count.
  return bind(probe.get(), &endpoint.any, IsV4(endpoint) ? sizeof endpoint.v4 : sizeof endpoint.v6) == 0
             ? 0
             : errno;
}

Status Taken() { return absl::AlreadyExistsError("another server is listening there"); }

Status CheckPortNotTaken(const std::string& address) {
  BITLATHE_ASSIGN(const std::vector<Endpoint> endpoints, Resolve(address));
  std::vector<int> errors;
  for (const Endpoint& endpoint : endpoints) errors.push_back(TryToBind(endpoint));
  if (std::ranges::count(errors, EADDRINUSE) > 0) return Taken();
  // One is enough: a host may have no IPv6.
  return std::ranges::count(errors, 0) > 0 ? OkStatus() : absl::ErrnoToStatus(errors.at(0), "cannot bind");
}

Status CheckPathNotTaken(const std::string& path) {
  Status probe = wire::Connect(path, SOCK_STREAM | SOCK_NONBLOCK).status();
  if (absl::IsInvalidArgument(probe)) return probe;
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) {
    const std::filesystem::path folder = std::filesystem::absolute(path).parent_path();
    return access(folder.c_str(), W_OK | X_OK) == 0 ? OkStatus()
                                                    : absl::ErrnoToStatus(errno, folder.string());
  }
  if (!std::filesystem::is_socket(path, ignored)) return absl::AlreadyExistsError("a file is in the way");
  // Only a refused connection shows that the socket's server has gone: a full queue does not.
  return absl::IsNotFound(probe) ? OkStatus() : Taken();
}

}  // namespace

bool IsHostAndPort(std::string_view address) {
  const size_t colon = address.rfind(':');
  if (colon == 0 || colon == std::string_view::npos || wire::UnixPath(address)) return false;
  const std::string_view host = address.substr(0, colon);
  if (host.find(':') != std::string_view::npos && !(host.starts_with('[') && host.ends_with(']')))
    return false;
  uint16_t port = 0;
  const auto [end, error] = std::from_chars(address.begin() + colon + 1, address.end(), port);
  return error == std::errc() && end == address.end();
}

bool IsListenAddress(std::string_view address) {
  const auto path = wire::UnixPath(address);
  return path ? !path->empty() : IsHostAndPort(address);
}

StatusOr<bool> IsLocal(const std::string& address) {
  if (wire::UnixPath(address)) return true;
  BITLATHE_ASSIGN(const std::vector<Endpoint> endpoints, Resolve(address));
  return std::ranges::all_of(endpoints, IsLoopback);
}

Status CheckNotTaken(const std::string& address) {
  const auto path = wire::UnixPath(address);
  return path ? CheckPathNotTaken(*path) : CheckPortNotTaken(address);
}

}  // namespace bitlathe::server
