// Shares out the memory that calls hold, so that together they stay within a limit.
#pragma once

#include <cstdint>

#include "compiler/base/checkpoint.h"
#include "runtime/report.h"
#include "server/admission/caller_shares.h"
#include "server/admission/quota.h"

namespace bitlathe::server {

// A call passes the gates in the order of these methods, and at most once each. So whoever holds the last
// one waits for nothing, and calls cannot deadlock. Each adds its wait to `report`. Thread-safe.
class Admission {
 public:
  struct Limits {
    // The separate limits overlap, so that each can be generous. This one bounds their sum.
    int64_t max_total_bytes = int64_t{1} << 62;
    // The transport receives into this much, and inflated and parsed messages may each take half as much
    // again.
    int64_t max_receiving_bytes = int64_t{1} << 61;
    // Half is for inputs, and half for outputs and temporaries.
    int64_t max_in_flight_bytes = int64_t{1} << 61;
    // Calls that may be deep in parsing, simplifying or lowering at once.
    int64_t max_planners = 2;
    int64_t bytes_for_each_planner = 0;
    int64_t bytes_for_each_compile = 0;
    WaitingRoom::Limits queue;
    CallerShare::Limits callers;
  };

  explicit Admission(const Limits& limits);

  // It never waits, so a chunk may ask while its call holds other passes.
  StatusOr<Gate::Pass> AdmitInflated(int64_t bytes) const { return inflated_.Take(bytes); }

  StatusOr<Gate::Pass> AdmitMessage(int64_t parsed_bytes);

  StatusOr<Gate::Pass> AdmitInputs(int64_t bytes, CallReport* report);

  // This thread's parsing, simplifying or lowering. What that will take is not known beforehand, so it starts
  // at once, and waits for a turn only when it proves long. Its memory grows with its time, so until then it
  // has little.
  class Planning {
   public:
    Planning(Admission& admission, CallReport* report);
    ~Planning();

   private:
    Status TakeTurnIfLong();

    Admission& admission_;
    CallReport* report_;
    int checks_ = 0;
    Gate::Pass callers_turn_;
    Gate::Pass turn_;
    CheckpointScope scope_;
  };

  // What a worker may allocate. Kubernetes ends the whole container if any process in it runs out of memory.
  StatusOr<Gate::Pass> AdmitCompile() const { return total_.Take(bytes_for_each_compile_); }

  StatusOr<Gate::Pass> AdmitResults(int64_t bytes, CallReport* report);

  // For what is kept between calls to take from as well.
  const Quota& total() const { return total_; }

  CallerShares& callers() { return callers_; }
  WaitingRoom& room() { return room_; }
  const WaitingRoom& room() const { return room_; }
  int64_t most_result_bytes() const { return results_.most_for_one(); }
  int64_t in_flight_bytes() const { return inputs_.used() + results_.used(); }

 private:
  StatusOr<Gate::Pass> AdmitBytes(Gate& gate, int64_t bytes, CallReport* report);

  const int64_t bytes_for_each_planner_;
  const int64_t bytes_for_each_compile_;
  WaitingRoom room_;
  CallerShares callers_;
  Quota total_;
  Quota inflated_;
  Gate messages_;
  Gate inputs_;
  Gate planners_;
  Gate results_;
};

}  // namespace bitlathe::server
