#include "server/handlers/resources.h"

#include "server/inference/repository.h"

namespace bitlathe::server {

v1::Stats Resources::stats() const {
  v1::Stats stats = engine.stats();
  stats.set_resident_tensors(residents.size());
  stats.set_resident_bytes(residents.bytes());
  stats.set_shared_regions(regions.size());
  stats.set_shared_bytes(regions.bytes());
  stats.set_received_bytes(received_bytes);
  stats.set_sent_bytes(sent_bytes);
  return stats;
}

bool Resources::is_ready() const { return !is_draining && models->is_ready(); }

StatusOr<Gate::Pass> Caller::AdmitInputs(std::span<const int64_t> sizes, CallReport* report) const {
  int64_t bytes = 0;
  int64_t taken = 0;
  for (const int64_t size : sizes) {
    if (bytes > resources.max_input_bytes) break;
    bytes += size;
    taken += BufferPool::BytesTakenBy(size);
  }
  if (bytes > resources.max_input_bytes) {
    return absl::ResourceExhaustedError(
        fmt::format("the inputs have {} bytes, past the limit of {} (--max-input-bytes)", bytes,
                    resources.max_input_bytes));
  }
  return resources.engine.admission().AdmitInputs(taken, report);
}

}  // namespace bitlathe::server
