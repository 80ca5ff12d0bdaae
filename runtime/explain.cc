// Engine::Explain. It goes past the plan cache, which keeps neither the first graph nor the rules that fired.
#include <utility>

#include "compiler/analysis/needed_regions.h"
#include "compiler/ir/graphviz.h"
#include "compiler/ir/printer.h"
#include "runtime/engine.h"
#include "runtime/guarded.h"
#include "runtime/threads/fork.h"

namespace bitlathe {
namespace {

std::string ListRules(const RuleCounts& fired) {
  std::string text;
  for (const auto& [rule, count] : fired) text += fmt::format("{:6}  {}\n", count, rule);
  return fired.empty() ? "no rule fired\n" : text;
}

}  // namespace

StatusOr<std::string> Engine::Explain(Invocation invocation, Stage stage, CallReport& report) {
  return Guarded([&]() -> StatusOr<std::string> {
    PipelineOptions options = Canonicalize(invocation);
    const auto specialize = [&](const Dims& sizes) {
      const Hooks::Hold planning = options_.hooks.on_planning(report);
      const UnforkableSection section;
      return invocation.program->program->Specialize(invocation.arguments, &sizes);
    };
    BITLATHE_ASSIGN(Specialization source, specialize({}));
    if (source.is_measurement) {
      BITLATHE_ASSIGN(const PreparedCall call, plans_.Get(invocation, report));
      BITLATHE_ASSIGN(source, specialize(call.program->sizes()));
    }

    Plan plan;
    {
      const Hooks::Hold planning = options_.hooks.on_planning(report);
      const UnforkableSection section;
      if (stage == Stage::kGraph) return Print(source.graph);
      if (stage == Stage::kGraphDot) return ToGraphviz(source.graph);

      RuleCounts fired;
      const Pipeline pipeline(std::move(source.graph), std::move(options), &fired);
      const Graph& optimized = pipeline.optimized().graph;
      if (stage == Stage::kRules) return ListRules(fired);
      if (stage == Stage::kOptimized) return Print(optimized);
      if (stage == Stage::kOptimizedDot) return ToGraphviz(optimized);
      if (stage == Stage::kRegions) return DescribeInputRegions(optimized);

      plan = pipeline.Lower();
      if (stage == Stage::kLoops) return native_->Explain(plan, NativeBackend::Listing::kLoops);
    }
    // Planning has ended, since whoever waits for its turn to plan must not hold a compile worker.
    return native_->Explain(
        plan, stage == Stage::kLlvm ? NativeBackend::Listing::kLlvm : NativeBackend::Listing::kAssembly);
  });
}

}  // namespace bitlathe
