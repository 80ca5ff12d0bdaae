// Reuses large buffers, since fresh pages cost several times the kernel that fills them.
#pragma once

#include <cstdint>
#include <memory>

#include "compiler/base/tensor.h"

namespace bitlathe {

// Thread-safe. A tensor may outlive its pool.
class BufferPool {
 public:
  explicit BufferPool(int64_t max_idle_bytes);

  // Row-major and aligned to a cache line. It holds whatever its last user left, so it must be
  // written in full before a client sees it.
  StatusOr<Tensor> Allocate(TensorType type);

  // What a tensor of this size really takes.
  static int64_t BytesTakenBy(int64_t bytes);

  int64_t idle_bytes() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace bitlathe
