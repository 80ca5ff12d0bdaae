#include "server/admission/admission.h"

#include <malloc.h>

#include <utility>

#include "compiler/base/stopwatch.h"

namespace bitlathe::server {
namespace {

// A call's thread already costs about this much, and the number of calls has a limit of its own.
constexpr int64_t kUncountedBytes = int64_t{64} << 10;

// So that an ordinary chunk is never refused.
constexpr int64_t kUncountedInflatedBytes = (int64_t{1} << 20) + kUncountedBytes;

// Checks come only while the thread runs, so a busy machine does not make a short plan look long.
constexpr int kChecksBeforeTurn = 3;
constexpr int kChecksBeforeTrim = 20;

StatusOr<Gate::Pass> Timed(const auto& enter, CallReport* report) {
  const Stopwatch stopwatch;
  StatusOr<Gate::Pass> pass = enter();
  if (report != nullptr) report->queue_seconds += stopwatch.Elapsed();
  return pass;
}

}  // namespace

Admission::Admission(const Limits& limits)
    : bytes_for_each_planner_(limits.bytes_for_each_planner),
      bytes_for_each_compile_(limits.bytes_for_each_compile),
      room_{limits.queue},
      callers_(limits.callers, &room_),
      total_(limits.max_total_bytes, "bytes for requests and what is kept (--memory-bytes)", &room_),
      inflated_(total_.Part(limits.max_receiving_bytes / 2, kUncountedInflatedBytes,
                            "bytes for inflated messages (--max-receiving-bytes)")),
      messages_(limits.max_receiving_bytes / 2, "bytes for parsed messages (--max-receiving-bytes)", &room_),
      inputs_(limits.max_in_flight_bytes / 2, "bytes for inputs (--max-in-flight-bytes)", &room_),
      planners_(limits.max_planners, "turns to plan a large program (--max-compilers)", &room_),
      results_(limits.max_in_flight_bytes / 2, "bytes for outputs and temporaries (--max-in-flight-bytes)",
               &room_) {}

StatusOr<Gate::Pass> Admission::AdmitMessage(int64_t parsed_bytes) {
  return AdmitBytes(messages_, parsed_bytes, nullptr);
}

StatusOr<Gate::Pass> Admission::AdmitInputs(int64_t bytes, CallReport* report) {
  return AdmitBytes(inputs_, bytes, report);
}

StatusOr<Gate::Pass> Admission::AdmitResults(int64_t bytes, CallReport* report) {
  return AdmitBytes(results_, bytes, report);
}

StatusOr<Gate::Pass> Admission::AdmitBytes(Gate& gate, int64_t bytes, CallReport* report) {
  if (bytes <= kUncountedBytes) return Gate::Pass();
  BITLATHE_ASSIGN(Gate::Pass pass, Timed([&] { return gate.Enter(bytes); }, report));
  return total_.Take(bytes, std::move(pass));
}

Admission::Planning::Planning(Admission& admission, CallReport* report)
    : admission_(admission), report_(report), scope_([this] { return TakeTurnIfLong(); }) {}

// malloc would keep what a long plan has freed, and tensors, which have pages of their own, cannot use it.
Admission::Planning::~Planning() {
  if (checks_ >= kChecksBeforeTrim) malloc_trim(0);
}

Status Admission::Planning::TakeTurnIfLong() {
  if (++checks_ != kChecksBeforeTurn) return OkStatus();
  BITLATHE_ASSIGN(callers_turn_, Timed(CallerShare::WaitToPlan, report_));
  BITLATHE_ASSIGN(Gate::Pass pass, Timed([this] { return admission_.planners_.Enter(1); }, report_));
  BITLATHE_ASSIGN(turn_, admission_.total_.Take(admission_.bytes_for_each_planner_, std::move(pass)));
  return OkStatus();
}

}  // namespace bitlathe::server
