// A program made ready for arguments of one signature. It is what the plan cache holds.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "compiler/eval/cost.h"
#include "runtime/admission.h"
#include "runtime/call.h"
#include "runtime/in_place.h"

namespace bitlathe {

struct Plan;

// Thread-safe.
class PreparedProgram {
 public:
  // Simplifies `graph`, which was specialised for `call`, and adds the time to the call's report.
  PreparedProgram(Graph graph, std::span<const Alias> aliases, Call& call);

  const std::vector<OutputType>& output_types() const { return output_types_; }
  const InPlaceGraph& body() const { return body_; }

  // Made on first use, since the interpreter needs none.
  std::shared_ptr<const Plan> plan(Admission& admission, v1::Report* report);

  // Whether interpreting is likely to take less time than compiling.
  bool is_quick_to_interpret() const { return is_quick_to_interpret_; }
  const GraphCost& cost() const { return cost_; }
  // Roughly what this costs the cache.
  int64_t memory_bytes() const { return memory_bytes_; }

  Gate::Pass memory_pass;
  std::atomic<bool> compile_is_queued = false;
  // Set when a compile has failed.
  std::atomic<std::chrono::steady_clock::time_point> interpret_until{};

 private:
  void Measure();

  std::vector<OutputType> output_types_;
  InPlaceGraph body_;
  std::vector<Dims> input_strides_;
  bool is_quick_to_interpret_ = false;
  GraphCost cost_;
  int64_t memory_bytes_ = 0;

  std::mutex plan_mutex_;
  std::condition_variable planning_ended_;
  bool is_planning_ = false;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace bitlathe
