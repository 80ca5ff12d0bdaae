// Counts of requests and their times. Recording takes no lock and looks nothing up, which is why these
// are not prometheus-cpp's own histograms. metrics.cc exports them.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <string>

#include "bitlathe/v1/engine.pb.h"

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
  double (v1::Report::*seconds)() const;
};

inline constexpr std::array kPhases = {
    Phase{"parse", &v1::Report::parse_seconds},       Phase{"specialize", &v1::Report::specialize_seconds},
    Phase{"simplify", &v1::Report::simplify_seconds}, Phase{"plan", &v1::Report::plan_seconds},
    Phase{"compile", &v1::Report::compile_seconds},   Phase{"run", &v1::Report::run_seconds},
    Phase{"queue", &v1::Report::queue_seconds},
};

struct RequestMetrics {
  std::deque<MethodMetrics> methods;  // Complete before the server listens.
  std::array<TimeHistogram, kPhases.size()> phases;
};

}  // namespace bitlathe::server
