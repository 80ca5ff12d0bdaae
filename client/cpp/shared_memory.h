// Tensors in memory that the server maps too.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "client/cpp/channel.h"
#include "compiler/base/tensor.h"

namespace bitlathe::client {

// A tensor in a region of its own, which the server holds for as long as the tensor lives.
StatusOr<Tensor> AllocateInRegion(const Channel& channel, const TensorType& type);

struct RegionPlace {
  std::string region_id;
  int64_t offset;
};

// Where `channel`'s server sees this tensor, if it does. After a restart it is given the region again.
std::optional<RegionPlace> FindInRegion(const Channel& channel, const Tensor& tensor);

}  // namespace bitlathe::client
