#include "runtime/prepared_program.h"

#include <absl/cleanup/cleanup.h>

#include <utility>

#include "compiler/simplify/simplify.h"
#include "runtime/native_backend.h"
#include "runtime/stopwatch.h"
#include "runtime/wait.h"

namespace bitlathe {
namespace {

// Only the ratio of these costs matters, and only to within a factor of two or so.
constexpr double kInterpretSecondsPerElement = 2e-9;
constexpr double kCompileSeconds = 10e-3;
constexpr double kCompileSecondsPerNode = 100e-6;

// A node, its place in the graph's index, and its share of the plan.
constexpr int64_t kBytesPerNode = 3 * sizeof(Node);

}  // namespace

const std::vector<OutputType>& Call::output_types() const { return prepared->output_types(); }

PreparedProgram::PreparedProgram(Graph graph, std::span<const Alias> aliases, Call& call) {
  for (const Graph::Port& port : graph.outputs()) output_types_.push_back({port.name, graph[port.node].type});
  for (const Argument& argument : call.arguments) input_strides_.push_back(argument.value.strides());
  // Before simplifying, which may turn an update into something that is not one.
  body_ = SplitWindowWrites(std::move(graph), aliases);
  if (!call.options.no_optimize()) {
    const Stopwatch stopwatch;
    body_.graph = Simplify(body_.graph);
    call.report.set_simplify_seconds(stopwatch.Elapsed());
  }
  Measure();
}

void PreparedProgram::Measure() {
  const Graph& graph = body_.graph;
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

std::shared_ptr<const Plan> PreparedProgram::plan(Admission& admission, v1::Report* report) {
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
  auto plan = admission.Plan(report, [this] { return MakePlan(body_.graph, input_strides_); });
  report->set_plan_seconds(stopwatch.Elapsed());
  lock.lock();
  plan_ = std::move(plan);
  return plan_;
}

}  // namespace bitlathe
