#include "runtime/native/partial_totals.h"

#include <algorithm>

#include "compiler/eval/evaluate.h"

namespace bitlathe {
namespace {

int BufferOf(const Kernel& kernel, const Launch& launch, const Store& store) {
  return launch.streams[kernel.exprs[store.place].immediate].buffer;
}

}  // namespace

bool PartialTotals::Suits(const Plan& plan, const Launch& launch, int64_t most_results) {
  const Kernel& kernel = plan.kernels[launch.kernel].kernel;
  return std::ranges::all_of(kernel.stores, [&](const Store& store) {
    const TensorType& type = plan.buffers[BufferOf(kernel, launch, store)].type;
    return store.accumulation && !store.accumulation->IsOrdered(type.dtype) &&
           type.element_count() <= most_results;
  });
}

PartialTotals::PartialTotals(const Plan& plan, const Launch& launch, std::span<std::byte* const> buffers,
                             int64_t round_size)
    : buffers_(buffers) {
  const Kernel& kernel = plan.kernels[launch.kernel].kernel;
  for (const Store& store : kernel.stores) {
    const int buffer = BufferOf(kernel, launch, store);
    if (totals_.contains(buffer)) continue;
    const TensorType& type = plan.buffers[buffer].type;
    Totals& totals =
        totals_[buffer] = {store.accumulation.value().combine, Tensor(type, buffers[buffer], nullptr)};
    // Other launches own the elements that this one does not write; the start value leaves those alone.
    for (int64_t piece = 0; piece < round_size; ++piece) {
      const Tensor& copy = totals.copies.emplace_back(Tensor::Allocate(type));
      for (int64_t i = 0; i < type.element_count(); ++i)
        copy.Set(i, ReductionStart(totals.combine, type.dtype));
    }
  }
}

std::vector<std::byte*> PartialTotals::BuffersFor(int64_t piece) const {
  std::vector<std::byte*> buffers(buffers_.begin(), buffers_.end());
  if (piece == 0) return buffers;
  for (const auto& [buffer, totals] : totals_) buffers[buffer] = totals.CopyFor(piece).data();
  return buffers;
}

void PartialTotals::Combine(int64_t first, int64_t end) const {
  for (const auto& [buffer, totals] : totals_) {
    const Tensor& result = totals.result;
    for (int64_t piece = std::max<int64_t>(first, 1); piece < end; ++piece) {
      const Tensor& copy = totals.CopyFor(piece);
      for (int64_t i = 0; i < result.type().element_count(); ++i) {
        result.Set(i, Evaluate(totals.combine, result.dtype(), result.dtype(), {{result.At(i), copy.At(i)}}));
      }
    }
  }
}

}  // namespace bitlathe
