// Clients' shared memory, as the server has mapped it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <mutex>
#include <string>

#include "compiler/base/tensor.h"
#include "proto/wire/unix_socket.h"
#include "server/admission/quota.h"

namespace bitlathe::server {

// Thread-safe.
class RegionTable {
 public:
  // Regions are taken from `total` too, unless it is null.
  RegionTable(int64_t max_bytes, const Quota* total) : max_bytes_(max_bytes), total_(total) {}

  // Maps a memfd and gives its id, if nothing that the client can do to it would fault the server.
  StatusOr<std::string> Attach(const wire::Descriptor& file);

  // The mapping lasts until the last tensor on it has gone.
  void Detach(const std::string& id);

  // A flat uint8 tensor.
  StatusOr<Tensor> Find(const std::string& id) const;

  int64_t size() const;
  int64_t bytes() const;

 private:
  const int64_t max_bytes_;
  const Quota* total_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, Tensor> regions_;
  int64_t bytes_ = 0;
};

}  // namespace bitlathe::server
