#include "proto/wire/unix_socket.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <vector>

namespace bitlathe::wire {
namespace {

// `attach` is connect or bind.
StatusOr<Descriptor> Open(const std::string& path, int type, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof address.sun_path) {
    return InvalidArgument("a socket's path may have {} bytes at most", sizeof address.sun_path - 1);
  }
  path.copy(address.sun_path, path.size());
  const auto size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + path.size());
  Descriptor socket(::socket(AF_UNIX, type | SOCK_CLOEXEC, 0));
  if (!socket.is_open() || attach(socket.get(), reinterpret_cast<const sockaddr*>(&address), size) != 0) {
    if (errno == ECONNREFUSED) return absl::NotFoundError("nothing listens on the socket");
    return absl::ErrnoToStatus(errno, "cannot open the socket");
  }
  return socket;
}

// One byte, with room for a descriptor.
struct Packet {
  Packet() = default;
  Packet(const Packet&) = delete;
  Packet& operator=(const Packet&) = delete;

  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
};

}  // namespace

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

std::optional<std::string> UnixPath(std::string_view address) {
  for (const std::string_view scheme : {"unix://", "unix:"}) {
    if (address.starts_with(scheme)) return std::string(address.substr(scheme.size()));
  }
  return std::nullopt;
}

StatusOr<Descriptor> Connect(const std::string& path, int type) { return Open(path, type, connect); }

StatusOr<Descriptor> Listen(const std::string& path, int type) {
  BITLATHE_ASSIGN(Descriptor socket, Open(path, type, bind));
  if (listen(socket.get(), SOMAXCONN) != 0) return absl::ErrnoToStatus(errno, "cannot listen");
  return socket;
}

Status SendDescriptor(const Descriptor& socket, const Descriptor& file) {
  Packet packet;
  packet.byte = kAttachRegion;
  cmsghdr* rights = CMSG_FIRSTHDR(&packet.header);
  rights->cmsg_level = SOL_SOCKET;
  rights->cmsg_type = SCM_RIGHTS;
  rights->cmsg_len = CMSG_LEN(sizeof(int));
  const int number = file.get();
  std::memcpy(CMSG_DATA(rights), &number, sizeof number);
  if (TEMP_FAILURE_RETRY(sendmsg(socket.get(), &packet.header, MSG_NOSIGNAL)) != 1) {
    return absl::ErrnoToStatus(errno, "cannot send shared memory");
  }
  return OkStatus();
}

StatusOr<Descriptor> ReceiveDescriptor(const Descriptor& socket) {
  Packet packet;
  const ssize_t size = TEMP_FAILURE_RETRY(recvmsg(socket.get(), &packet.header, MSG_CMSG_CLOEXEC));
  if (size < 0) return absl::ErrnoToStatus(errno, "cannot receive shared memory");
  // Padding leaves room for a second descriptor, and whatever arrived has to be closed.
  std::vector<Descriptor> files;
  const cmsghdr* rights = CMSG_FIRSTHDR(&packet.header);
  if (rights != nullptr && rights->cmsg_level == SOL_SOCKET && rights->cmsg_type == SCM_RIGHTS) {
    for (size_t offset = 0; CMSG_LEN(offset + sizeof(int)) <= rights->cmsg_len; offset += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + offset, sizeof number);
      files.emplace_back(number);
    }
  }
  if (size != 1 || packet.byte != kAttachRegion || files.size() != 1) {
    return InvalidArgument("the packet must be the byte 1, with one file descriptor");
  }
  return std::move(files.front());
}

}  // namespace bitlathe::wire
