#include "runtime/destinations.h"

#include <algorithm>

#include "compiler/base/checkpoint.h"
#include "runtime/footprint.h"
#include "runtime/prepared_program.h"
#include "runtime/quota.h"

namespace bitlathe {
namespace {

bool CanComputeInto(const Tensor& destination, const Call& call) {
  Checkpoint();
  const auto overlaps = [&](const Tensor& other) {
    return &other != &destination && other.data() != nullptr && MayOverlap(destination, other);
  };
  return destination.data() != nullptr && destination.IsRowMajor() &&
         std::ranges::none_of(call.arguments, overlaps, &Argument::value) &&
         std::ranges::none_of(call.outputs, overlaps);
}

}  // namespace

std::vector<Tensor> PlaceResults(const Call& call) {
  const InPlaceGraph& body = call.prepared->body();
  std::vector<Tensor> results;
  results.reserve(body.graph.outputs().size());
  for (const Graph::Port& port : body.graph.outputs()) {
    results.emplace_back(body.graph[port.node].type, nullptr, nullptr);
  }
  for (size_t output = 0; output < call.outputs.size(); ++output) {
    if (body.results[output] != InPlaceGraph::kWindowed && CanComputeInto(call.outputs[output], call)) {
      results[body.results[output]] = call.outputs[output].RowMajor();
    }
  }
  return results;
}

int64_t MissingBytes(const std::vector<Tensor>& results) {
  int64_t bytes = 0;
  for (const Tensor& result : results) {
    if (result.data() == nullptr) bytes += BufferPool::BytesTakenBy(result.type().byte_size());
  }
  return bytes;
}

Status AllocateMissing(std::vector<Tensor>& results, BufferPool& pool, const Gate::Pass& pass) {
  for (Tensor& result : results) {
    if (result.data() != nullptr) continue;
    BITLATHE_ASSIGN(result, pool.Allocate(result.type()));
    result = Holding(result, pass);
  }
  return OkStatus();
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
