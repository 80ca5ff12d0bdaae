// Memory that is refused at once when there is none, because its holders might never give it back.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "runtime/gate.h"

namespace bitlathe {

// Thread-safe.
class Quota {
 public:
  // Amounts up to `free_bytes` are not counted. Messages call the others `what`, as a Gate's do.
  Quota(int64_t capacity, int64_t free_bytes, std::string what)
      : capacity_(capacity), free_bytes_(free_bytes), what_(std::move(what)) {}

  StatusOr<Gate::Pass> Take(int64_t bytes) const;

 private:
  int64_t capacity_;
  int64_t free_bytes_;
  std::string what_;
  std::shared_ptr<std::atomic<int64_t>> used_ = std::make_shared<std::atomic<int64_t>>(0);
};

}  // namespace bitlathe
