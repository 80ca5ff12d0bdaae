// What may end a call early: its time limit, its Cancellation, Ctrl-C, or the end of the interpreter.
#pragma once

#include <atomic>
#include <limits>

#include "client/python-engine/native/python.h"
#include "compiler/base/stopwatch.h"

namespace bitlathe::python {

struct Cancellation {
  std::atomic<bool> is_cancelled = false;
};

// Stops every call, for good.
void NoteThatPythonHasEnded();

class Patience {
 public:
  explicit Patience(double seconds = std::numeric_limits<double>::infinity(),
                    const Cancellation* cancellation = nullptr)
      : seconds_(seconds), cancellation_(cancellation) {}

  Status Check() const;

  // Calls `work` without the GIL, and stops it at a checkpoint if need be. It returns a StatusOr.
  template <typename Work>
  auto Await(const Work& work) {
    auto result = [&] {
      WithoutGil released;
      const CheckpointScope scope([&] { return CheckWithSignals(released); });
      return Guarded(work);
    }();
    return OrRaise(std::move(result));
  }

 private:
  Status CheckWithSignals(WithoutGil& released);

  const double seconds_;
  const Cancellation* cancellation_;
  const Stopwatch stopwatch_;
  double signals_checked_at_ = 0;
};

}  // namespace bitlathe::python
