// A top-k of rows that are never stored whole. Each thread computes a few columns of all the rows, and
// looks through them while they are in its cache.
#pragma once

#include <optional>
#include <span>

#include "compiler/eval/top_k.h"

namespace bitlathe {

struct Strips {
  int64_t width;  // In columns. The last strip also takes those that are left over.
  int64_t bytes;  // Of the widest.
  int64_t most_threads;
  int64_t scratch_bytes;  // For that many threads, with their strips.

  // None if the rows are small, or if k is too large a part of them.
  static std::optional<Strips> For(const TopKTask& task);
};

// Fills `strip`, which is [rows, count] and row-major, with the columns from `first`. Threads call it at
// once.
using ComputeStrip = absl::FunctionRef<void(int64_t first, int64_t count, std::byte* strip)>;

// There is a strip in `memory` for each thread that is to work.
void FindTopKOfStrips(const TopKTask& task, std::span<std::byte* const> memory, ComputeStrip compute,
                      Helpers& helpers);

}  // namespace bitlathe
