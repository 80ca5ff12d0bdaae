// Memory that is refused at once when there is none, because its holders might never give it back.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "compiler/base/tensor.h"
#include "server/admission/gate.h"

namespace bitlathe::server {

// Thread-safe.
class Quota {
 public:
  // Messages call the amount `what`, as a Gate's do. `room` counts the refusals.
  Quota(int64_t capacity, std::string what, WaitingRoom* room);

  // A quota whose amounts are taken from this one too. It does not count those up to `free_bytes`.
  Quota Part(int64_t capacity, int64_t free_bytes, std::string what) const;

  // The pass also holds `earlier`.
  StatusOr<Gate::Pass> Take(int64_t bytes, Gate::Pass earlier = nullptr) const;

 private:
  int64_t capacity_;
  std::string what_;
  WaitingRoom* room_;
  int64_t free_bytes_ = 0;
  const Quota* whole_ = nullptr;
  std::shared_ptr<std::atomic<int64_t>> used_ = std::make_shared<std::atomic<int64_t>>(0);
};

// The same row-major tensor, which keeps `pass` until its memory has gone.
Tensor Holding(const Tensor& tensor, Gate::Pass pass);

}  // namespace bitlathe::server
