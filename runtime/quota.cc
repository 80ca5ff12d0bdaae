#include "runtime/quota.h"

namespace bitlathe {

StatusOr<Gate::Pass> Quota::Take(int64_t bytes) const {
  if (bytes <= free_bytes_) return Gate::Pass();
  if (bytes > capacity_) {
    return absl::ResourceExhaustedError(
        fmt::format("the request needs {} {}, and there are {}", bytes, what_, capacity_));
  }
  const bool fits = (*used_ += bytes) <= capacity_;
  Gate::Pass pass(used_.get(), [used = used_, bytes](const void*) { *used -= bytes; });
  if (!fits) return Busy(fmt::format("it has no free {}", what_));
  return pass;
}

}  // namespace bitlathe
