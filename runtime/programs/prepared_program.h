// A program made ready for arguments of one signature. It is what the plan cache holds.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "compiler/eval/cost.h"
#include "compiler/frontend/program.h"
#include "compiler/pipeline/pipeline.h"
#include "runtime/hooks.h"

namespace bitlathe {

struct OutputType {
  std::string name;
  TensorType type;
};

// Thread-safe.
class PreparedProgram {
 public:
  PreparedProgram(Specialization source, Dims sizes, PipelineOptions options);

  const std::vector<OutputType>& output_types() const { return output_types_; }
  // One for each output, as in Argument::element.
  const std::vector<std::string>& output_elements() const { return output_elements_; }
  const InPlaceGraph& body() const { return pipeline_.optimized(); }
  // The positions of the inputs whose values it holds for, and not only their types.
  const std::vector<int>& shape_deciding() const { return shape_deciding_; }
  // The measured sizes that it holds for, and whether it only measures the next.
  const Dims& sizes() const { return sizes_; }
  bool is_measurement() const { return is_measurement_; }
  bool holds_for_any_values() const { return shape_deciding_.empty() && sizes_.empty(); }

  Status CheckInputsHaveData(std::span<const Tensor> inputs) const;

  // Made on first use, since the interpreter needs none.
  std::shared_ptr<const Plan> plan(const Hooks& hooks, CallReport& report);

  // Whether interpreting is likely to take less time than compiling.
  // A second opinion, once the plan shows how much code there is.
  bool IsSlowToCompile(const Plan& plan) const;
  bool is_quick_to_interpret() const { return is_quick_to_interpret_; }
  bool has_failed_to_compile() const { return std::chrono::steady_clock::now() < interpret_until.load(); }
  const GraphCost& cost() const { return cost_; }
  // Roughly what this costs the cache.
  int64_t memory_bytes() const { return memory_bytes_; }

  Hooks::Hold memory;
  std::atomic<bool> compile_is_queued = false;
  // Set when a compile has failed.
  std::atomic<std::chrono::steady_clock::time_point> interpret_until{};

 private:
  void EstimateCosts();

  std::vector<OutputType> output_types_;
  std::vector<std::string> output_elements_;
  std::vector<int> shape_deciding_;
  Dims sizes_;
  bool is_measurement_;
  Pipeline pipeline_;
  bool is_quick_to_interpret_ = false;
  GraphCost cost_;
  int64_t memory_bytes_ = 0;

  std::mutex plan_mutex_;
  std::condition_variable planning_ended_;
  bool is_planning_ = false;
  std::shared_ptr<const Plan> plan_;
};

}  // namespace bitlathe
