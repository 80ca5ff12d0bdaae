#include "server/storage/region_listener.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <utility>

#include "proto/wire/messages.h"
#include "runtime/guarded.h"

namespace bitlathe::server {
namespace {

// Each holds a descriptor and a few mappings, of which Linux allows a process 65,530.
constexpr size_t kMaxPeers = 4096;

bool Reply(const wire::Descriptor& socket, const StatusOr<std::string>& region_id) {
  v1::AttachRegionResponse response;
  if (region_id.ok()) {
    response.set_region_id(*region_id);
  } else {
    *response.mutable_error() = wire::ToError(region_id.status());
  }
  const std::string packet = response.SerializeAsString();
  return send(socket.get(), packet.data(), packet.size(), MSG_NOSIGNAL) > 0;
}

bool IsAbstract(const wire::Descriptor& socket) {
  sockaddr_un address{};
  socklen_t size = sizeof address;
  return getsockname(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
         address.sun_path[0] == '\0';
}

bool IsFromOwnUser(const wire::Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         (peer.uid == geteuid() || peer.uid == 0);
}

}  // namespace

StatusOr<std::unique_ptr<RegionListener>> RegionListener::Start(const std::vector<std::string>& paths,
                                                                RegionTable* table, bool is_private) {
  std::unique_ptr<RegionListener> listener(new RegionListener(table, is_private));
  for (const std::string& path : paths) {
    const bool is_file = !path.starts_with('\0');
    // The caller found no server at the gRPC socket beside it, so a socket here is a dead server's.
    if (std::error_code ignored; is_file && std::filesystem::is_socket(path, ignored)) unlink(path.c_str());
    StatusOr<wire::Descriptor> socket = wire::Listen(path, SOCK_SEQPACKET | SOCK_NONBLOCK);
    if (!socket.ok()) return wire::WithContext(socket.status(), is_file ? path : "the abstract socket");
    listener->listeners_.push_back(*std::move(socket));
    if (is_file) listener->files_.push_back(path);
  }
  listener->stop_event_ = wire::Descriptor(eventfd(0, EFD_CLOEXEC));
  if (!listener->stop_event_.is_open()) return absl::ErrnoToStatus(errno, "cannot make an eventfd");
  listener->thread_ = std::jthread(&RegionListener::Serve, listener.get());
  return listener;
}

RegionListener::~RegionListener() {
  if (thread_.joinable()) eventfd_write(stop_event_.get(), 1);
  RemoveFiles();
}

void RegionListener::RemoveFiles() {
  for (const std::string& path : std::exchange(files_, {})) unlink(path.c_str());
}

void RegionListener::Serve() {
  std::vector<pollfd> watches;
  while (true) {
    watches.clear();
    for (const Peer& peer : peers_) watches.push_back({peer.socket.get(), POLLIN});
    for (const wire::Descriptor& listener : listeners_) watches.push_back({listener.get(), POLLIN});
    watches.push_back({stop_event_.get(), POLLIN});
    if (poll(watches.data(), watches.size(), -1) < 0) continue;
    if (watches.back().revents != 0) return;

    auto watch = watches.begin();
    for (Peer& peer : peers_) {
      if ((watch++)->revents == 0 || Answer(peer)) continue;
      table_->Detach(peer.region_id);
      peer.socket = wire::Descriptor();
    }
    std::erase_if(peers_, [](const Peer& peer) { return !peer.socket.is_open(); });
    for (const wire::Descriptor& listener : listeners_) {
      if ((watch++)->revents != 0) Accept(listener);
    }
  }
}

void RegionListener::Accept(const wire::Descriptor& listener) {
  wire::Descriptor socket(accept4(listener.get(), nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  if (!socket.is_open()) {
    // Out of descriptors, most likely. The connection stays queued, so poll would return at once.
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  } else if (peers_.size() < kMaxPeers && (!is_private_ || !IsAbstract(listener) || IsFromOwnUser(socket))) {
    peers_.push_back({std::move(socket)});
  }
}

bool RegionListener::Answer(Peer& peer) {
  // A peer has nothing to say after its region, so this is its end.
  if (!peer.region_id.empty()) return false;
  const StatusOr<std::string> id = Guarded([&]() -> StatusOr<std::string> {
    BITLATHE_ASSIGN(const wire::Descriptor file, wire::ReceiveDescriptor(peer.socket));
    return table_->Attach(file);
  });
  peer.region_id = id.value_or("");
  return Reply(peer.socket, id) && id.ok();
}

}  // namespace bitlathe::server
