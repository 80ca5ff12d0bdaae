#include "server/monitoring/metrics.h"

#include <cmath>
#include <string>
#include <utility>

#include "server/handlers/resources.h"
#include "server/monitoring/process_usage.h"

namespace bitlathe::server {
namespace {

using prometheus::ClientMetric;
using prometheus::MetricFamily;
using Labels = std::vector<ClientMetric::Label>;
using enum prometheus::MetricType;
using v1::Stats;

// A metric with no labels, which is one number of a `Source`.
template <typename Getter>
struct Row {
  const char* name;
  prometheus::MetricType type;
  Getter read;
  const char* help;
};

// clang-format off
constexpr Row<int64_t (Stats::*)() const> kStatsRows[] = {
    {"bitlathe_jit_runs_total",                 Counter, &Stats::jit_runs,                 "Executions by machine code"},
    {"bitlathe_interpreter_runs_total",         Counter, &Stats::interpreter_runs,         "Executions by the interpreter"},
    {"bitlathe_programs",                       Gauge,   &Stats::programs,                 "Programs remembered by id"},
    {"bitlathe_plan_cache_hits_total",          Counter, &Stats::plan_cache_hits,          "Requests whose plan was ready"},
    {"bitlathe_plan_cache_misses_total",        Counter, &Stats::plan_cache_misses,        "Requests that had to be planned"},
    {"bitlathe_kernel_compiles_total",          Counter, &Stats::kernel_compiles,          "Kernels compiled"},
    {"bitlathe_kernel_memory_cache_hits_total", Counter, &Stats::kernel_memory_cache_hits, "Kernels found loaded"},
    {"bitlathe_kernel_disk_cache_hits_total",   Counter, &Stats::kernel_disk_cache_hits,   "Kernels loaded from disk"},
    {"bitlathe_kernel_evictions_total",         Counter, &Stats::kernel_evictions,         "Kernels unloaded to make room"},
    {"bitlathe_loaded_kernels",                 Gauge,   &Stats::loaded_kernels,           "Kernels loaded"},
    {"bitlathe_loaded_kernel_bytes",            Gauge,   &Stats::loaded_kernel_bytes,      "Size of the loaded kernels"},
    {"bitlathe_resident_tensors",               Gauge,   &Stats::resident_tensors,         "Resident tensors"},
    {"bitlathe_resident_bytes",                 Gauge,   &Stats::resident_bytes,           "Size of the resident tensors"},
    {"bitlathe_shared_regions",                 Gauge,   &Stats::shared_regions,           "Regions of shared memory"},
    {"bitlathe_shared_bytes",                   Gauge,   &Stats::shared_bytes,             "Size of the regions"},
    {"bitlathe_compile_failures_total",         Counter, &Stats::compile_failures,         "Compiles that failed"},
    {"bitlathe_refused_requests_total",         Counter, &Stats::refused_requests,         "Requests refused as busy"},
    {"bitlathe_queued_requests",                Gauge,   &Stats::queued_requests,          "Requests waiting to run"},
    {"bitlathe_in_flight_bytes",                Gauge,   &Stats::in_flight_bytes,          "Memory that requests hold"},
    {"bitlathe_idle_buffer_bytes",              Gauge,   &Stats::idle_buffer_bytes,        "Memory kept for reuse"},
    {"bitlathe_received_bytes_total",           Counter, &Stats::received_bytes,           "Size of all requests"},
    {"bitlathe_sent_bytes_total",               Counter, &Stats::sent_bytes,               "Size of all replies"},
};

// These have the names that Prometheus's own client libraries give them.
constexpr Row<double ProcessUsage::*> kProcessRows[] = {
    {"process_cpu_seconds_total",     Counter, &ProcessUsage::cpu_seconds,     "Processor time, user and system"},
    {"process_start_time_seconds",    Gauge,   &ProcessUsage::start_time,      "When it started, in Unix time"},
    {"process_resident_memory_bytes", Gauge,   &ProcessUsage::resident_bytes,  "Memory in use"},
    {"process_virtual_memory_bytes",  Gauge,   &ProcessUsage::virtual_bytes,   "Address space in use"},
    {"process_open_fds",              Gauge,   &ProcessUsage::descriptors,     "Open file descriptors"},
    {"process_max_fds",               Gauge,   &ProcessUsage::max_descriptors, "The limit on file descriptors"},
    {"process_threads",               Gauge,   &ProcessUsage::threads,         "Threads"},
};
// clang-format on

// The family's type decides which of the two values is written.
ClientMetric Sample(double value, Labels labels = {}) {
  return {.label = std::move(labels), .counter = {value}, .gauge = {value}};
}

ClientMetric Sample(const TimeHistogram& times, Labels labels) {
  ClientMetric sample{.label = std::move(labels)};
  ClientMetric::Histogram& histogram = sample.histogram;
  for (size_t i = 0; i < times.counts.size(); ++i) {
    histogram.sample_count += times.counts[i];
    const bool is_bounded = i < TimeHistogram::kUpperBounds.size();
    histogram.bucket.push_back(
        {histogram.sample_count, is_bounded ? TimeHistogram::kUpperBounds[i] : HUGE_VAL});
  }
  histogram.sample_sum = times.total_seconds;
  return sample;
}

void AddRows(const auto& rows, const auto& source, std::vector<MetricFamily>& families) {
  for (const auto& row : rows) {
    families.push_back(
        {row.name, row.help, row.type, {Sample(static_cast<double>(std::invoke(row.read, source)))}});
  }
}

// Methods that nobody has called, and failures that have not happened, are left out.
void AddRequests(const RequestMetrics& metrics, std::vector<MetricFamily>& families) {
  MetricFamily counts{"bitlathe_requests_total", "Requests answered, counting each one on a stream", Counter};
  MetricFamily times{"bitlathe_request_duration_seconds", "Time from a request's arrival to its answer",
                     Histogram};
  for (const MethodMetrics& method : metrics.methods) {
    const Labels labels = {{"service", method.service}, {"method", method.method}};
    ClientMetric histogram = Sample(method.times, labels);
    if (histogram.histogram.sample_count == 0) continue;
    times.metric.push_back(std::move(histogram));
    for (int code = 0; code < MethodMetrics::kCodes; ++code) {
      const uint64_t count = method.requests_by_code[code];
      if (count == 0 && code != 0) continue;
      counts.metric.push_back(Sample(static_cast<double>(count), labels));
      counts.metric.back().label.push_back(
          {"code", absl::StatusCodeToString(static_cast<absl::StatusCode>(code))});
    }
  }
  MetricFamily phases{"bitlathe_phase_duration_seconds", "Time in each phase that a request went through",
                      Histogram};
  for (size_t i = 0; i < kPhases.size(); ++i) {
    phases.metric.push_back(Sample(metrics.phases[i], {{"phase", kPhases[i].name}}));
  }
  families.insert(families.end(), {std::move(counts), std::move(times), std::move(phases)});
}

}  // namespace

std::vector<MetricFamily> CollectMetrics(const Resources& resources) {
  std::vector<MetricFamily> families = {
      {"bitlathe_build_info", "Always 1", Gauge, {Sample(1, {{"version", BITLATHE_VERSION}})}},
      {"bitlathe_calls_in_flight",
       "Calls and streams that are open",
       Gauge,
       {Sample(static_cast<double>(resources.calls.size()))}},
  };
  AddRequests(resources.metrics, families);
  AddRows(kStatsRows, resources.stats(), families);
  AddRows(kProcessRows, ReadProcessUsage(), families);
  return families;
}

}  // namespace bitlathe::server
