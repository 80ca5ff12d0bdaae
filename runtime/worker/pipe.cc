#include "runtime/worker/pipe.h"

#include <sys/socket.h>

#include <cerrno>

namespace bitlathe::worker {
namespace {

struct Header {
  int64_t tag;
  size_t size;
};

// A blocking transfer still comes up short if the process is stopped and continued.
template <typename Byte, typename Transfer>
bool TransferAll(Transfer transfer, int socket, Byte* data, size_t size) {
  while (size > 0) {
    const ssize_t done = transfer(socket, data, size, MSG_NOSIGNAL);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return false;
    data += done;
    size -= done;
  }
  return true;
}

}  // namespace

bool Send(int socket, int64_t tag, std::string_view body) {
  const Header header{tag, body.size()};
  std::string frame(reinterpret_cast<const char*>(&header), sizeof header);
  frame += body;
  return TransferAll(send, socket, frame.data(), frame.size());
}

std::optional<Frame> Receive(int socket) {
  Header header{};
  if (!TransferAll(recv, socket, reinterpret_cast<char*>(&header), sizeof header)) return std::nullopt;
  Frame frame{header.tag, std::string(header.size, '\0')};
  if (!TransferAll(recv, socket, frame.body.data(), header.size)) return std::nullopt;
  return frame;
}

}  // namespace bitlathe::worker
