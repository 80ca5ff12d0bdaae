// Working through a tensor a few thousand elements at a time.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "compiler/eval/evaluate.h"
#include "compiler/eval/strided.h"

namespace bitlathe {

inline constexpr int64_t kChunk = ChunkReader::kMaxCount;

template <typename Body>
void ForEachChunk(int64_t total, Body body) {
  for (int64_t done = 0; done < total; done += kChunk) body(done, std::min(kChunk, total - done));
}

// Reads integers as int64, so a uint64 from 2^63 up is negative. The values are a private copy.
class IntegerReader {
 public:
  explicit IntegerReader(const Tensor& source)
      : reader_(source), widen_(ArrayFunctionFor(Op::kCast, DType::kInt64, source.dtype())) {}

  std::span<int64_t> Next(int64_t count) {
    const std::byte* narrow = reader_.Next(count);
    values_.resize(count);
    widen_(&narrow, reinterpret_cast<std::byte*>(values_.data()), count);
    return values_;
  }

 private:
  ChunkReader reader_;
  ArrayFunction widen_;
  std::vector<int64_t> values_;
};

}  // namespace bitlathe
