#include "compiler/frontend/numpy/data_sizes.h"

#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {

DType IndexTypeFor(int64_t extent) { return extent <= MaxOf(DType::kInt32) ? DType::kInt32 : DType::kInt64; }

StatusOr<NodeId> RepeatedPositions(Context& context, NodeId counts, DType dtype) {
  Builder& graph = context.graph;
  counts = graph.Flat(counts);
  if (graph.count(counts) == 0) return graph.Splat(dtype, 0, {0});
  const int64_t most = kMaxTensorBytes / graph.count(counts);  // So that their sum cannot wrap.
  if (IsSigned(graph.dtype(counts)) || MaxOf(graph.dtype(counts)) > most)
    counts = graph.Require(counts, {0, most, context.place.Text() + ": cannot repeat an element ", " times"});
  BITLATHE_ASSIGN(const int64_t length,
                  context.Measure(graph.Reduce(graph.Convert(counts, DType::kInt64), Op::kAdd, {0})));
  BITLATHE_TRY(CheckShape({length}));
  return graph.Positions(counts, dtype, length);
}

}  // namespace bitlathe::frontend
