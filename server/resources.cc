#include "server/resources.h"

namespace bitlathe::server {

v1::Stats Resources::stats() const {
  v1::Stats stats = engine.stats();
  stats.set_resident_tensors(residents.size());
  stats.set_resident_bytes(residents.bytes());
  stats.set_shared_regions(regions.size());
  stats.set_shared_bytes(regions.bytes());
  stats.set_bytes_received(bytes_received);
  stats.set_bytes_sent(bytes_sent);
  return stats;
}

}  // namespace bitlathe::server
