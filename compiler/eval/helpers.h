// How a routine shares its work among threads, without knowing of them.
#pragma once

#include <absl/functional/function_ref.h>

#include <cstdint>

namespace bitlathe {

// This one has only the calling thread.
class Helpers {
 public:
  virtual ~Helpers() = default;

  virtual int threads() const { return 1; }

  // Calls `run_piece` for each of [0, count), perhaps at once. Pieces are short, and call no checkpoint.
  virtual void ForEach(int64_t count, absl::FunctionRef<void(int64_t)> run_piece) {
    for (int64_t piece = 0; piece < count; ++piece) run_piece(piece);
  }
};

}  // namespace bitlathe
