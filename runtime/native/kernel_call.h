// A kernel with its arguments. Any box within its loops is another call of the same code.
#pragma once

#include <optional>
#include <span>

#include "compiler/lower/plan.h"

namespace bitlathe {

class KernelCall {
 public:
  KernelCall(const Kernel& kernel, const Launch& launch, KernelFunction function,
             std::span<std::byte* const> buffers);

  const Kernel& kernel() const { return *kernel_; }
  int64_t extent(int loop) const { return arguments_[kernel_->ExtentSlot(loop)]; }
  int64_t& extent(int loop) { return arguments_[kernel_->ExtentSlot(loop)]; }
  int64_t start(int stream) const { return arguments_[kernel_->StartSlot(stream)]; }
  int64_t& start(int stream) { return arguments_[kernel_->StartSlot(stream)]; }
  int64_t stride(int stream, int loop) const { return arguments_[kernel_->StrideSlot(stream, loop)]; }
  int64_t& stride(int stream, int loop) { return arguments_[kernel_->StrideSlot(stream, loop)]; }

  // A piece of a loop is at least one step long, so its overlapping last block stays within it.
  int64_t MostPieces(int loop) const;
  KernelCall Piece(int loop, int64_t piece, int64_t pieces) const;

  // Invokes the kernel, in bands if it transposes.
  std::optional<KernelFault> Run() const;
  std::optional<KernelFault> Invoke() const { return Invoke(function_); }
  std::optional<KernelFault> Invoke(KernelFunction function) const {
    KernelFault fault{};
    return function(arguments_.data(), &fault) ? std::nullopt : std::optional(fault);
  }

 private:
  const Kernel* kernel_;
  KernelFunction function_;
  bool transposes_;
  absl::InlinedVector<int64_t, 32> arguments_;
};

}  // namespace bitlathe
