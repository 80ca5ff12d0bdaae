#include "runtime/programs/destinations.h"

#include <algorithm>

#include "compiler/base/checkpoint.h"
#include "compiler/base/footprint.h"

namespace bitlathe {
namespace {

bool CanComputeInto(const Tensor& destination, const Operands& operands) {
  Checkpoint();
  const auto overlaps = [&](const Tensor& other) {
    return &other != &destination && other.data() != nullptr && MayOverlap(destination, other);
  };
  return destination.data() != nullptr && destination.IsRowMajor() &&
         std::ranges::none_of(operands.inputs, overlaps) &&
         std::ranges::none_of(operands.destinations, overlaps);
}

}  // namespace

Status CheckDestinations(std::span<const OutputType> outputs, const Tensors& destinations) {
  if (destinations.size() > outputs.size()) {
    return InvalidArgument("there are {} destinations for {} outputs", destinations.size(), outputs.size());
  }
  for (size_t i = 0; i < destinations.size(); ++i) {
    if (destinations[i].data() != nullptr && destinations[i].type() != outputs[i].type) {
      return InvalidArgument("output '{}' is {}, but its destination is {}", outputs[i].name,
                             ToString(outputs[i].type), ToString(destinations[i].type()));
    }
  }
  return OkStatus();
}

bool IsAlias(const Tensors& destinations, int output, const Tensor& input) {
  const Tensor& destination = destinations[output];
  const auto overwrites = [&](const Tensor& earlier) {
    return earlier.data() != nullptr && MayOverlap(earlier, input);
  };
  return destination.data() != nullptr && destination.data() == input.data() &&
         destination.type() == input.type() && destination.strides() == input.strides() &&
         std::none_of(destinations.begin(), destinations.begin() + output, overwrites);
}

Tensors PlaceResults(const InPlaceGraph& body, const Operands& operands) {
  Tensors results;
  for (const Graph::Port& port : body.graph.outputs()) {
    results.emplace_back(body.graph[port.node].type, nullptr, nullptr);
  }
  for (size_t output = 0; output < operands.destinations.size(); ++output) {
    const Tensor& destination = operands.destinations[output];
    if (body.results[output] != InPlaceGraph::kWindowed && CanComputeInto(destination, operands)) {
      results[body.results[output]] = destination.RowMajor();
    }
  }
  return results;
}

int64_t MissingBytes(const Tensors& results) {
  int64_t bytes = 0;
  for (const Tensor& result : results) {
    if (result.data() == nullptr) bytes += BufferPool::BytesTakenBy(result.type().byte_size());
  }
  return bytes;
}

Status AllocateMissing(Tensors& results, BufferPool& pool) {
  for (Tensor& result : results) {
    if (result.data() != nullptr) continue;
    BITLATHE_ASSIGN(result, pool.Allocate(result.type()));
  }
  return OkStatus();
}

Tensors DeliverResults(const InPlaceGraph& body, const Tensors& results, const Tensors& destinations) {
  for (const WindowWrite& write : body.writes) Apply(write, results, destinations[write.output]);
  Tensors outputs = destinations;
  outputs.resize(body.results.size());
  for (size_t output = 0; output < outputs.size(); ++output) {
    if (body.results[output] == InPlaceGraph::kWindowed) continue;
    const Tensor& result = results[body.results[output]];
    if (outputs[output].data() == nullptr) {
      outputs[output] = result;
    } else if (outputs[output].data() != result.data()) {
      result.CopyTo(outputs[output]);
    }
  }
  return outputs;
}

}  // namespace bitlathe
