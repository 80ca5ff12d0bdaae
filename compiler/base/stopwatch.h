#pragma once

#include <chrono>
#include <utility>

namespace bitlathe {

// Times consecutive phases, in seconds.
class Stopwatch {
 public:
  double Elapsed() const { return Seconds(Clock::now() - start_).count(); }

  // As Elapsed, and starts again.
  double Lap() {
    const Clock::time_point previous = std::exchange(start_, Clock::now());
    return Seconds(start_ - previous).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  using Seconds = std::chrono::duration<double>;
  Clock::time_point start_ = Clock::now();
};

}  // namespace bitlathe
