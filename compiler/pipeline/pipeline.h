// The passes from a front end's graph to a plan, in their order. Running and explaining both come this way.
#pragma once

#include <vector>

#include "compiler/lower/plan.h"
#include "compiler/pipeline/in_place.h"
#include "compiler/simplify/simplify.h"

namespace bitlathe {

struct PipelineOptions {
  std::vector<Dims> input_strides;  // In bytes.
  std::vector<Alias> aliases;
  bool simplifies = true;
};

// Construction runs the passes on the graph. The interpreter needs no more, so lowering is left until asked
// for. A CodeGenerator then takes the plan's kernels one at a time, since each is cached by itself.
class Pipeline {
 public:
  Pipeline(Graph graph, PipelineOptions options, RuleCounts* fired = nullptr);

  const InPlaceGraph& optimized() const { return optimized_; }

  // Throws TooIntricate for a graph that only the interpreter can run.
  Plan Lower() const;

 private:
  PipelineOptions options_;
  InPlaceGraph optimized_;
};

}  // namespace bitlathe
