#include "runtime/explain.h"

#include <memory>
#include <vector>

#include "compiler/analysis/needed_regions.h"
#include "compiler/ir/graphviz.h"
#include "compiler/ir/printer.h"
#include "compiler/simplify/simplify.h"
#include "runtime/program_registry.h"

namespace bitlathe {
namespace {

std::string ListRules(const RuleCounts& fired) {
  std::string text;
  for (const auto& [rule, count] : fired) text += fmt::format("{:6}  {}\n", count, rule);
  return fired.empty() ? "no rule fired\n" : text;
}

std::shared_ptr<const Plan> PlanFor(const Graph& graph, const Call& call) {
  std::vector<Dims> strides;
  strides.reserve(call.arguments.size());
  for (const Argument& argument : call.arguments) strides.push_back(argument.value.strides());
  return MakePlan(graph, strides);
}

}  // namespace

StatusOr<std::string> ExplainStage(const Call& call, v1::Stage stage, Admission::Planning& planning,
                                   NativeBackend& native) {
  BITLATHE_ASSIGN(Specialization specialization, call.program->program->Specialize(call.arguments));
  Graph& graph = specialization.graph;
  RuleCounts fired;
  if (stage != v1::STAGE_GRAPH && stage != v1::STAGE_GRAPH_DOT && !call.options.no_optimize()) {
    graph = Simplify(graph, &fired);
  }
  const auto list_kernels = [&](NativeBackend::Listing listing) {
    const std::shared_ptr<const Plan> plan = PlanFor(graph, call);
    planning.StopGrowing();
    return native.Explain(*plan, listing);
  };
  switch (stage) {
    case v1::STAGE_GRAPH:
    case v1::STAGE_OPTIMIZED: return Print(graph);
    case v1::STAGE_GRAPH_DOT:
    case v1::STAGE_OPTIMIZED_DOT: return ToGraphviz(graph);
    case v1::STAGE_RULES: return ListRules(fired);
    case v1::STAGE_REGIONS: return DescribeInputRegions(graph);
    case v1::STAGE_LOOPS: return list_kernels(NativeBackend::Listing::kLoops);
    case v1::STAGE_LLVM: return list_kernels(NativeBackend::Listing::kLlvm);
    case v1::STAGE_ASM: return list_kernels(NativeBackend::Listing::kAssembly);
    default: return InvalidArgument("set `stage` to one of the stages, such as STAGE_OPTIMIZED");
  }
}

}  // namespace bitlathe
