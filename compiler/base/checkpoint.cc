#include "compiler/base/checkpoint.h"

#include <absl/cleanup/cleanup.h>

#include <utility>

namespace bitlathe {
namespace {

thread_local CheckpointScope* innermost = nullptr;

}  // namespace

CheckpointScope::CheckpointScope(std::function<Status()> check)
    : check_(std::move(check)), outer_(std::exchange(innermost, this)) {}

CheckpointScope::~CheckpointScope() { innermost = outer_; }

void Checkpoint() {
  if (innermost == nullptr) return;
  const auto now = std::chrono::steady_clock::now();
  for (CheckpointScope* scope = innermost; scope != nullptr; scope = scope->outer_) {
    if (now < scope->due_ || scope->is_checking_) continue;
    scope->due_ = now + CheckpointScope::kPeriod;
    scope->is_checking_ = true;
    const absl::Cleanup done = [scope] { scope->is_checking_ = false; };
    if (Status status = scope->check_(); !status.ok()) throw Interrupted{std::move(status)};
  }
}

}  // namespace bitlathe
