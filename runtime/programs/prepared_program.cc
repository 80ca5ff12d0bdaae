#include "runtime/programs/prepared_program.h"

#include <absl/cleanup/cleanup.h>

#include <utility>

#include "compiler/base/stopwatch.h"
#include "runtime/threads/fork.h"
#include "runtime/threads/wait.h"

namespace bitlathe {
namespace {

// Only the ratio of these costs matters, and only to within a factor of two or so.
constexpr double kInterpretSecondsPerElement = 2e-9;
constexpr double kCompileSeconds = 10e-3;
constexpr double kCompileSecondsPerNode = 100e-6;
constexpr double kCompileSecondsPerKernel = 4e-3;
constexpr double kCompileSecondsPerExpr = 200e-6;

// A node, its place in the graph's index, and its share of the plan.
constexpr int64_t kBytesPerNode = 3 * sizeof(Node);

std::vector<OutputType> OutputTypesOf(const Graph& graph) {
  std::vector<OutputType> types;
  for (const Graph::Port& port : graph.outputs()) types.push_back({port.name, graph[port.node].type});
  return types;
}

}  // namespace

PreparedProgram::PreparedProgram(Specialization source, Dims sizes, PipelineOptions options)
    : output_types_(OutputTypesOf(source.graph)),
      output_elements_(std::move(source.output_elements)),
      shape_deciding_(std::move(source.shape_deciding)),
      sizes_(std::move(sizes)),
      is_measurement_(source.is_measurement),
      pipeline_(std::move(source.graph), std::move(options)) {
  EstimateCosts();
}

Status PreparedProgram::CheckInputsHaveData(std::span<const Tensor> inputs) const {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].data() != nullptr) continue;
    return InvalidArgument("input '{}' has a type but no data", body().graph.inputs()[i].name);
  }
  return OkStatus();
}

void PreparedProgram::EstimateCosts() {
  const Graph& graph = body().graph;
  const std::vector<bool> live = graph.LiveNodes();
  double compile_seconds = kCompileSeconds;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    memory_bytes_ += kBytesPerNode + (node.op == Op::kConstant ? node.type.byte_size() : 0);
    if (live[id] && node.op != Op::kInput && node.op != Op::kConstant)
      compile_seconds += kCompileSecondsPerNode;
  }
  cost_ = CostOf(graph);
  is_quick_to_interpret_ = kInterpretSecondsPerElement * cost_.work < compile_seconds;
}

bool PreparedProgram::IsSlowToCompile(const Plan& plan) const {
  double seconds = 0;
  for (const Plan::KeyedKernel& keyed : plan.kernels)
    seconds +=
        kCompileSecondsPerKernel + kCompileSecondsPerExpr * static_cast<double>(keyed.kernel.exprs.size());
  return seconds > 2 * kInterpretSecondsPerElement * cost_.work;
}

std::shared_ptr<const Plan> PreparedProgram::plan(const Hooks& hooks, CallReport& report) {
  std::unique_lock lock(plan_mutex_);
  WaitAtCheckpoints(planning_ended_, lock, [this] { return !is_planning_; });
  if (plan_ != nullptr) return plan_;

  is_planning_ = true;
  lock.unlock();
  const absl::Cleanup end_planning = [&] {
    if (!lock.owns_lock()) lock.lock();
    is_planning_ = false;
    planning_ended_.notify_all();
  };
  const Stopwatch stopwatch;
  const Hooks::Hold planning = hooks.on_planning(report);
  const UnforkableSection section;
  auto plan = std::make_shared<const Plan>(pipeline_.Lower());
  report.plan_seconds = stopwatch.Elapsed();
  lock.lock();
  plan_ = std::move(plan);
  return plan_;
}

}  // namespace bitlathe
