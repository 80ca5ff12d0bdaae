#include "client/cpp/shared_memory.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>
#include <mutex>
#include <utility>

#include "proto/wire/mapping.h"
#include "proto/wire/messages.h"
#include "proto/wire/unix_socket.h"

namespace bitlathe::client {
namespace {

constexpr int kAttachTimeoutMs = 10'000;

StatusOr<std::string> SocketPath(const Channel& channel) {
  if (const auto path = wire::UnixPath(channel.address())) return wire::SharedMemoryPath(*path);
  if (!channel.is_loopback()) return absl::UnavailableError("the server is on another host");
  BITLATHE_ASSIGN(const auto info,
                  channel.Call<v1::ServerInfo>("GetServerInfo", wire::Parcel<v1::GetServerInfoRequest>(),
                                               channel.NewDeadline()));
  const std::string& name = info.message.shared_memory_socket();
  if (!name.starts_with(wire::kAbstractPrefix)) return absl::UnavailableError("the server shares no memory");
  return wire::AbstractPath(name);
}

bool IsReadable(const wire::Descriptor& socket, int timeout_ms) {
  pollfd watch{socket.get(), POLLIN};
  return TEMP_FAILURE_RETRY(poll(&watch, 1, timeout_ms)) > 0;
}

class Region {
 public:
  Region(wire::Descriptor file, Tensor bytes, std::string server)
      : file_(std::move(file)), bytes_(std::move(bytes)), server_(std::move(server)) {}

  std::byte* data() const { return bytes_.data(); }

  StatusOr<std::string> IdAt(const Channel& channel) {
    if (channel.address() != server_) return absl::UnavailableError("the region belongs to another server");
    const std::scoped_lock lock(mutex_);
    // After its answer the server says nothing more, unless by hanging up.
    if (!socket_.is_open() || IsReadable(socket_, 0)) BITLATHE_TRY(Attach(channel));
    return id_;
  }

 private:
  Status Attach(const Channel& channel) {
    BITLATHE_ASSIGN(const std::string path, SocketPath(channel));
    BITLATHE_ASSIGN(wire::Descriptor socket, wire::Connect(path, SOCK_SEQPACKET));
    BITLATHE_TRY(wire::SendDescriptor(socket, file_));
    std::array<char, 4096> packet{};
    const ssize_t size =
        IsReadable(socket, kAttachTimeoutMs) ? read(socket.get(), &packet, sizeof packet) : 0;
    v1::AttachRegionResponse response;
    if (size <= 0 || !response.ParseFromArray(&packet, static_cast<int>(size))) {
      return absl::UnavailableError("the server did not take the region");
    }
    if (response.has_error()) return wire::FromError(response.error());
    id_ = response.region_id();
    socket_ = std::move(socket);
    return OkStatus();
  }

  const wire::Descriptor file_;
  const Tensor bytes_;
  const std::string server_;
  std::mutex mutex_;
  wire::Descriptor socket_;
  std::string id_;
};

// The deleter of a shared tensor's owner, through which any view of the tensor leads to its region.
struct RegionHolder {
  std::shared_ptr<Region> region;
  void operator()(const void* /*data*/) { region.reset(); }
};

}  // namespace

StatusOr<Tensor> AllocateInRegion(const Channel& channel, const TensorType& type) {
  const int64_t size = wire::RegionSizeFor(type.byte_size());
  wire::Descriptor file(memfd_create("bitlathe", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file.is_open() || ftruncate(file.get(), size) != 0 ||
      fcntl(file.get(), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0) {
    return absl::ErrnoToStatus(errno, "cannot make shared memory");
  }
  BITLATHE_ASSIGN(Tensor bytes, wire::MapShared(file, size));
  auto region = std::make_shared<Region>(std::move(file), bytes, channel.address());
  BITLATHE_TRY(region->IdAt(channel).status());
  wire::BackWithHugePages(bytes);
  return Tensor(type, bytes.data(),
                std::shared_ptr<const void>(bytes.data(), RegionHolder{std::move(region)}));
}

std::optional<RegionPlace> FindInRegion(const Channel& channel, const Tensor& tensor) {
  const auto* holder = std::get_deleter<RegionHolder>(tensor.owner());
  if (holder == nullptr) return std::nullopt;
  StatusOr<std::string> id = holder->region->IdAt(channel);
  if (!id.ok()) return std::nullopt;
  return RegionPlace{*std::move(id), tensor.data() - holder->region->data()};
}

}  // namespace bitlathe::client
