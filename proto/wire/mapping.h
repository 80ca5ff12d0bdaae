// Mapping a region of shared memory, on either side.
#pragma once

#include <cstdint>

#include "compiler/base/tensor.h"
#include "proto/wire/unix_socket.h"

namespace bitlathe::wire {

// At least `bytes`, and whole huge pages if it is large.
int64_t RegionSizeFor(int64_t bytes);

// A flat uint8 tensor that owns the mapping. It is aligned so that huge pages stay whole.
StatusOr<Tensor> MapShared(const Descriptor& file, int64_t size);

// Most systems give a memfd small pages unless asked like this. Where that is refused, it costs only speed.
void BackWithHugePages(const Tensor& fresh_mapping);

}  // namespace bitlathe::wire
