// Counts of requests and their times. Recording takes no lock and looks nothing up, which is why these
// are not prometheus-cpp's own histograms. metrics.cc exports them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <string>

#include "runtime/report.h"

namespace bitlathe::server {

struct TimeHistogram {
  static constexpr std::array kUpperBounds = {1e-5,   2.5e-5, 5e-5, 1e-4,  2.5e-4, 5e-4, 1e-3,
                                              2.5e-3, 5e-3,   0.01, 0.025, 0.05,   0.1,  0.25,
                                              0.5,    1.0,    2.5,  5.0,   10.0,   30.0, 60.0};

  void Observe(double seconds) {
    ++counts[std::ranges::lower_bound(kUpperBounds, seconds) - kUpperBounds.begin()];
    total_seconds += seconds;
  }

  std::array<std::atomic<uint64_t>, kUpperBounds.size() + 1> counts{};  // The last has no bound.
  std::atomic<double> total_seconds = 0;
};

struct MethodMetrics {
  static constexpr int kCodes = 17;  // gRPC's, from OK to UNAUTHENTICATED.

  MethodMetrics(std::string service, std::string method)
      : service(std::move(service)), method(std::move(method)) {}

  const std::string service;
  const std::string method;
  std::array<std::atomic<uint64_t>, kCodes> requests_by_code{};
  TimeHistogram times;
};

struct Phase {
  const char* name;
  double CallReport::* seconds;
};

inline constexpr std::array kPhases = {
    Phase{"parse", &CallReport::parse_seconds},       Phase{"specialize", &CallReport::specialize_seconds},
    Phase{"simplify", &CallReport::simplify_seconds}, Phase{"plan", &CallReport::plan_seconds},
    Phase{"compile", &CallReport::compile_seconds},   Phase{"run", &CallReport::run_seconds},
    Phase{"queue", &CallReport::queue_seconds},
};

struct RequestMetrics {
  std::deque<MethodMetrics> methods;  // Complete before the server listens.
  std::array<TimeHistogram, kPhases.size()> phases;
};

}  // namespace bitlathe::server
