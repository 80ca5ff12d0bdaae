// How long work is paused or stopped, without every function on the way having to know of it.
#pragma once

#include <chrono>
#include <functional>

#include "compiler/base/status.h"

namespace bitlathe {

// Ends a call from deep within it.
struct Interrupted {
  Status status;
};

// Long loops call this between pieces of work, where their thread may wait or be unwound. It costs about
// as much as reading the clock.
void Checkpoint();

// For loops that wait and do not work.
inline constexpr std::chrono::milliseconds kWaitBetweenCheckpoints{50};

// While it lives, this thread's checkpoints call `check` every few milliseconds, and throw if that fails.
// Work that ends sooner never calls it. Scopes nest, and `check` may itself reach the outer ones.
class CheckpointScope {
 public:
  explicit CheckpointScope(std::function<Status()> check);
  CheckpointScope(const CheckpointScope&) = delete;
  CheckpointScope& operator=(const CheckpointScope&) = delete;
  ~CheckpointScope();

  static constexpr std::chrono::milliseconds kPeriod{5};

 private:
  friend void Checkpoint();

  std::function<Status()> check_;
  CheckpointScope* outer_;
  std::chrono::steady_clock::time_point due_ = std::chrono::steady_clock::now() + kPeriod;
  bool is_checking_ = false;
};

}  // namespace bitlathe
