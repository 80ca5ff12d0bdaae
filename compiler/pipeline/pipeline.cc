#include "compiler/pipeline/pipeline.h"

#include <utility>

#include "compiler/lower/lower.h"

namespace bitlathe {

Pipeline::Pipeline(Graph graph, PipelineOptions options, RuleCounts* fired) : options_(std::move(options)) {
  // Before simplifying, which may turn an update into something that is not one.
  optimized_ = SplitWindowWrites(std::move(graph), options_.aliases);
  if (options_.simplifies) optimized_.graph = Simplify(optimized_.graph, fired);
}

Plan Pipeline::Lower() const { return bitlathe::Lower(optimized_.graph, options_.input_strides); }

}  // namespace bitlathe
