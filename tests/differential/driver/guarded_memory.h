// Memory between two inaccessible pages, since sanitizers cannot see into compiled kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "compiler/base/tensor.h"

namespace bitlathe {

// A buffer can touch only one of its guards, so a case runs once against each.
enum class Guard : uint8_t { kFront, kBack };

class GuardedMemory {
 public:
  // The bytes start as a filler that differs between the guards, so that an unwritten byte shows.
  GuardedMemory(size_t size, Guard guard);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  // Aborts if the gap between the buffer and its other guard was written to.
  ~GuardedMemory();

  std::byte* data() const { return bytes_.data(); }
  void MakeReadOnly() const;

 private:
  std::span<std::byte> pages_;
  std::span<std::byte> bytes_;
  std::byte filler_;
};

// Row-major.
Tensor GuardedTensor(const TensorType& type, Guard guard);

// In this program, BufferPool hands out guarded tensors, against this guard.
void GuardTemporaries(Guard guard);

}  // namespace bitlathe
