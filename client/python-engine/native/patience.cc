#include "client/python-engine/native/patience.h"

#include <unistd.h>

namespace bitlathe::python {
namespace {

// Taking the GIL from a busy thread costs its switch interval, which is 5 ms.
constexpr double kSecondsBetweenSignalChecks = 0.05;

std::atomic<bool> python_has_ended = false;

// Python runs signal handlers on the thread that started it, or that forked.
bool IsMainThread() { return gettid() == getpid(); }

}  // namespace

void NoteThatPythonHasEnded() { python_has_ended = true; }

Status Patience::Check() const {
  if (python_has_ended || (cancellation_ != nullptr && cancellation_->is_cancelled)) {
    return absl::CancelledError("the call was cancelled");
  }
  const bool is_over = seconds_ < std::numeric_limits<double>::infinity() && stopwatch_.Elapsed() >= seconds_;
  return is_over ? absl::DeadlineExceededError("the call's deadline has passed") : OkStatus();
}

Status Patience::CheckWithSignals(WithoutGil& released) {
  BITLATHE_TRY(Check());
  if (stopwatch_.Elapsed() < signals_checked_at_ + kSecondsBetweenSignalChecks) return OkStatus();
  const bool is_interrupted = IsMainThread() && !released.RunSignalHandlers();
  signals_checked_at_ = stopwatch_.Elapsed();
  return is_interrupted ? absl::CancelledError("a signal interrupted the call") : OkStatus();
}

}  // namespace bitlathe::python
