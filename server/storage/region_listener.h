// Takes shared memory from clients, and gives it up when they hang up or die.
#pragma once

#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "server/storage/region_table.h"

namespace bitlathe::server {

// One thread serves every socket. Destruction stops it, and removes the sockets' files.
class RegionListener {
 public:
  // `table` must outlive it. An abstract socket has no permissions, so `is_private` keeps other users off it.
  static StatusOr<std::unique_ptr<RegionListener>> Start(const std::vector<std::string>& paths,
                                                         RegionTable* table, bool is_private);
  ~RegionListener();

  // No new client can find it after this, and those that have keep their regions.
  void RemoveFiles();

 private:
  struct Peer {
    wire::Descriptor socket;
    std::string region_id;  // Empty until it has sent its region.
  };

  RegionListener(RegionTable* table, bool is_private) : table_(table), is_private_(is_private) {}
  void Serve();
  void Accept(const wire::Descriptor& listener);
  // Whether to keep the connection.
  bool Answer(Peer& peer);

  RegionTable* table_;
  bool is_private_;
  std::vector<std::string> files_;
  std::vector<wire::Descriptor> listeners_;
  std::vector<Peer> peers_;
  wire::Descriptor stop_event_;
  std::jthread thread_;
};

}  // namespace bitlathe::server
