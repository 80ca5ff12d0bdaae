// The routine for Op::kTopK, which can also give the elements that it finds.
#pragma once

#include "compiler/base/tensor.h"
#include "compiler/eval/helpers.h"

namespace bitlathe {

struct TopKTask {
  DType dtype;
  int64_t rows;
  int64_t length;
  int64_t k;
  bool largest;
  // Both are [rows, k] and row-major. One of them may be null.
  std::byte* positions = nullptr;
  std::byte* elements = nullptr;

  static TopKTask Of(const TensorType& source, int64_t k, bool largest);
};

// `source` is row-major.
void FindTopK(const TopKTask& task, const std::byte* source, Helpers& helpers);

// The memory that it takes for itself.
double TopKScratchBytes(int64_t k);

}  // namespace bitlathe
