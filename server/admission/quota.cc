#include "server/admission/quota.h"

#include <utility>

namespace bitlathe::server {

Quota::Quota(int64_t capacity, std::string what, WaitingRoom* room)
    : capacity_(capacity), what_(std::move(what)), room_(room) {}

Quota Quota::Part(int64_t capacity, int64_t free_bytes, std::string what) const {
  Quota part(capacity, std::move(what), room_);
  part.free_bytes_ = free_bytes;
  part.whole_ = this;
  return part;
}

StatusOr<Gate::Pass> Quota::Take(int64_t bytes, Gate::Pass earlier) const {
  if (bytes <= free_bytes_) return earlier;
  if (bytes > capacity_) {
    return absl::ResourceExhaustedError(
        fmt::format("the request needs {} {}, and there are {}", bytes, what_, capacity_));
  }
  const bool fits = (*used_ += bytes) <= capacity_;
  Gate::Pass pass(used_.get(),
                  [used = used_, bytes, earlier = std::move(earlier)](const void*) { *used -= bytes; });
  if (!fits) {
    ++room_->refused;
    return Busy(fmt::format("it has no free {}", what_));
  }
  return whole_ != nullptr ? whole_->Take(bytes, std::move(pass)) : pass;
}

Tensor Holding(const Tensor& tensor, Gate::Pass pass) {
  if (pass == nullptr) return tensor;
  return {tensor.type(), tensor.data(),
          std::make_shared<std::pair<Gate::Pass, Tensor>>(std::move(pass), tensor)};
}

}  // namespace bitlathe::server
