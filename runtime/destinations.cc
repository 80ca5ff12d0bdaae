#include "runtime/destinations.h"

#include <algorithm>

#include "runtime/footprint.h"
#include "runtime/prepared_program.h"

namespace bitlathe {
namespace {

bool CanComputeInto(const Tensor& destination, const Call& call) {
  const auto overlaps = [&](const Tensor& other) {
    return &other != &destination && other.data() != nullptr && MayOverlap(destination, other);
  };
  return destination.data() != nullptr && destination.IsRowMajor() &&
         std::ranges::none_of(call.arguments, overlaps, &Argument::value) &&
         std::ranges::none_of(call.outputs, overlaps);
}

}  // namespace

StatusOr<std::vector<Tensor>> PlaceResults(const Call& call, BufferPool& pool) {
  const InPlaceGraph& body = call.prepared->body();
  std::vector<Tensor> results(body.graph.outputs().size());
  for (size_t output = 0; output < call.outputs.size(); ++output) {
    if (body.results[output] != InPlaceGraph::kWindowed && CanComputeInto(call.outputs[output], call)) {
      results[body.results[output]] = call.outputs[output].RowMajor();
    }
  }
  for (size_t result = 0; result < results.size(); ++result) {
    if (results[result].data() != nullptr) continue;
    BITLATHE_ASSIGN(results[result], pool.Allocate(body.graph[body.graph.outputs()[result].node].type));
  }
  return results;
}

void DeliverResults(const std::vector<Tensor>& results, Call& call) {
  const InPlaceGraph& body = call.prepared->body();
  for (const WindowWrite& write : body.writes) Apply(write, results, call.outputs[write.output]);
  call.outputs.resize(body.results.size());
  for (size_t output = 0; output < call.outputs.size(); ++output) {
    if (body.results[output] == InPlaceGraph::kWindowed) continue;
    const Tensor& result = results[body.results[output]];
    Tensor& destination = call.outputs[output];
    if (destination.data() == nullptr) {
      destination = result;
    } else if (destination.data() != result.data()) {
      result.CopyTo(destination);
    }
  }
}

}  // namespace bitlathe
