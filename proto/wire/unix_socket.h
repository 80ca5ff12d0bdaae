// The socket beside the gRPC one, over which a client hands the server shared memory.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "compiler/base/status.h"

namespace bitlathe::wire {

// Owns a file descriptor.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  int get() const { return number_; }
  bool is_open() const { return number_ >= 0; }

 private:
  int number_;
};

// The one byte of the packet that carries a region.
inline constexpr char kAttachRegion = 1;

// Begins the name of every abstract socket of ours, so that a server cannot point a client at another.
inline constexpr std::string_view kAbstractPrefix = "bitlathe-";

// The path in a gRPC address such as "unix:PATH", if it is one.
std::optional<std::string> UnixPath(std::string_view address);

inline std::string SharedMemoryPath(const std::string& grpc_path) { return grpc_path + ".shm"; }
inline std::string AbstractPath(const std::string& name) { return '\0' + name; }

// `type` is SOCK_STREAM or SOCK_SEQPACKET, with any flags. Connect gives NOT_FOUND if nothing listens.
StatusOr<Descriptor> Connect(const std::string& path, int type);
StatusOr<Descriptor> Listen(const std::string& path, int type);

Status SendDescriptor(const Descriptor& socket, const Descriptor& file);
StatusOr<Descriptor> ReceiveDescriptor(const Descriptor& socket);

}  // namespace bitlathe::wire
