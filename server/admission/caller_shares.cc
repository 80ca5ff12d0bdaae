#include "server/admission/caller_shares.h"

#include <algorithm>
#include <utility>

namespace bitlathe::server {
namespace {

thread_local CallerShare* current = nullptr;

int64_t PartOf(int64_t whole, int percent) {
  return std::max<int64_t>(whole / 100 * percent + whole % 100 * percent / 100, 1);
}

}  // namespace

CallerShare::Scope::Scope(std::shared_ptr<CallerShare> share)
    : share_(std::move(share)), outer_(std::exchange(current, share_.get())) {}

CallerShare::Scope::~Scope() { current = outer_; }

CallerShare::CallerShare(const Limits& limits, WaitingRoom* room)
    : most_resident_bytes_(PartOf(limits.resident_bytes, limits.percent)),
      calls_(PartOf(limits.calls, limits.percent), "calls for this caller (--max-caller-percent)", room),
      resident_bytes_(most_resident_bytes_, "resident bytes", room),
      planners_(PartOf(limits.compilers, limits.percent),
                "turns for this caller to plan (--max-caller-percent)", room),
      compilers_(PartOf(limits.compilers, limits.percent), "compilers for this caller (--max-caller-percent)",
                 room) {}

StatusOr<Gate::Pass> CallerShare::Keeping(StatusOr<Gate::Pass> pass) {
  BITLATHE_TRY(pass.status());
  return std::make_shared<std::pair<std::shared_ptr<CallerShare>, Gate::Pass>>(shared_from_this(),
                                                                               *std::move(pass));
}

StatusOr<Gate::Pass> CallerShare::TakeCall() {
  return current != nullptr ? current->calls_.Take(1) : Gate::Pass();
}

StatusOr<Gate::Pass> CallerShare::TakeResidentBytes(int64_t bytes) {
  if (current == nullptr) return Gate::Pass();
  StatusOr<Gate::Pass> pass = current->Keeping(current->resident_bytes_.Take(bytes));
  if (pass.ok()) return pass;
  // Not "busy": only the caller can make room.
  return absl::ResourceExhaustedError(fmt::format(
      "one caller may hold {} of the resident bytes (--max-caller-percent of --max-resident-bytes)",
      current->most_resident_bytes_));
}

StatusOr<Gate::Pass> CallerShare::WaitToPlan() {
  return current != nullptr ? current->planners_.Enter(1) : Gate::Pass();
}

StatusOr<Gate::Pass> CallerShare::WaitToCompile() {
  return current != nullptr ? current->compilers_.Enter(1) : Gate::Pass();
}

std::shared_ptr<CallerShare> CallerShares::Of(const std::string& caller) {
  if (limits_.percent == 100) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (shares_.size() > sweep_at_) {
    absl::erase_if(shares_, [](const auto& named) { return named.second.expired(); });
    sweep_at_ = 2 * shares_.size() + 1;
  }
  std::weak_ptr<CallerShare>& known = shares_[caller];
  std::shared_ptr<CallerShare> share = known.lock();
  if (share == nullptr) known = share = std::make_shared<CallerShare>(limits_, room_);
  return share;
}

}  // namespace bitlathe::server
