// Writes an output that is too large for the cache without first reading it from memory.
//
// A streaming store needs whole aligned cache lines, which rows and planes of arbitrary sizes do
// not always offer. So the kernel writes a little at a time into a staging area that stays in the
// first-level cache, and finished lines are streamed on from there.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "compiler/lower/kernel.h"

namespace bitlathe {

class StreamingOutput {
 public:
  // No write will be longer than `capacity`.
  explicit StreamingOutput(int64_t capacity);

  // Where to put the bytes that belong at `destination`.
  std::byte* Begin(std::byte* destination);
  // The first `count` of them are there now.
  void Commit(int64_t count);
  // Writes the last, partial line, and makes everything visible to other threads.
  void Finish();

 private:
  struct alignas(kCacheLineBytes) Line {
    std::byte bytes[kCacheLineBytes];
  };

  std::byte* staged() { return staging_.data()->bytes; }
  void WritePartialLine();

  std::vector<Line> staging_;
  std::byte* line_ = nullptr;  // The destination of the first staged line.
  int64_t begin_ = 0;          // The bytes [begin_, end_) of that line are waiting.
  int64_t end_ = 0;
};

}  // namespace bitlathe
