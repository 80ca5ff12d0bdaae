#include <gtest/gtest.h>

#include "runtime/slabs/slab_runner.h"
#include "tests/random_graphs/by_definition.h"
#include "tests/random_graphs/random_graph.h"

namespace bitlathe {
namespace {

TEST(Slabs, OfAnySizeGiveTheValuesOfRandomGraphs) {
  const std::unique_ptr<Engine> engine = *Engine::Create({});
  for (int seed = 0; seed < CaseCount(1500); ++seed) {
    const RandomGraph random = MakeRandomGraph(seed);
    SCOPED_TRACE(seed);
    std::vector<SlabRunner::Input> inputs;
    for (const Tensor& input : random.inputs) inputs.push_back({input});
    CallReport report;
    const SlabOptions options{.slab_bytes = int64_t{8} << seed % 7, .strategy = Strategy::kInterpret};
    SlabRunner runner(*engine, random.graph, std::move(inputs), options, report);
    ASSERT_TRUE(runner.RunPasses().ok());
    for (const Graph::Port& output : random.graph.outputs()) {
      const StatusOr<Tensor> value = runner.Compute(output.node);
      ASSERT_TRUE(value.ok()) << value.status();
      ASSERT_TRUE(SameElements(*value, random.values[output.node])) << output.name;
    }
  }
}

}  // namespace
}  // namespace bitlathe
