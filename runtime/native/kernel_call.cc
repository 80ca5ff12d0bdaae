#include "runtime/native/kernel_call.h"

#include <algorithm>

#include "compiler/lower/arrange_loops.h"

namespace bitlathe {

KernelCall::KernelCall(const Kernel& kernel, const Launch& launch, KernelFunction function,
                       std::span<std::byte* const> buffers)
    : kernel_(&kernel),
      function_(function),
      transposes_(launch.transposes),
      arguments_(launch.extents.begin(), launch.extents.end()) {
  for (const auto& [buffer, start, strides] : launch.streams) {
    arguments_.push_back(start +
                         (buffer == Launch::kNoBuffer ? 0 : reinterpret_cast<intptr_t>(buffers[buffer])));
    arguments_.insert(arguments_.end(), strides.begin(), strides.end());
  }
  arguments_.insert(arguments_.end(), launch.parameters.begin(), launch.parameters.end());
}

int64_t KernelCall::MostPieces(int loop) const {
  return kernel_->loops[loop].baked_extent ? 1 : extent(loop) / kernel_->loops[loop].step;
}

KernelCall KernelCall::Piece(int loop, int64_t piece, int64_t pieces) const {
  const int64_t steps = MostPieces(loop);
  const auto boundary = [&](int64_t index) {
    if (index == pieces) return extent(loop);
    return (steps / pieces * index + std::min(index, steps % pieces)) * kernel_->loops[loop].step;
  };
  KernelCall call = *this;
  call.extent(loop) = boundary(piece + 1) - boundary(piece);
  for (int stream = 0; stream < kernel_->streams.size(); ++stream) {
    call.start(stream) += boundary(piece) * stride(stream, loop);
  }
  return call;
}

std::optional<KernelFault> KernelCall::Run() const {
  const int64_t bands = transposes_ ? extent(kernel_->vector_loop) / kTransposedRows : 1;
  if (bands < 2) return Invoke();
  for (int64_t band = 0; band < bands; ++band) {
    if (const std::optional<KernelFault> fault = Piece(kernel_->vector_loop, band, bands).Invoke())
      return fault;
  }
  return std::nullopt;
}

}  // namespace bitlathe
