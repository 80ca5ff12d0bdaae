// Runs a program on an input whose length is not known yet, and writes each row of its output when that is
// settled.
//
// A row is settled if the graph that computes it is the same whether the input ends now or goes on almost for
// ever. The input's rows are dropped once nothing else needs them. What a program cannot settle early, as
// with a sum or a flip, waits in a temporary file for the end.
#pragma once

#include <absl/functional/function_ref.h>

#include <vector>

#include "client/cli/input_file.h"
#include "runtime/slabs/slab_runner.h"

namespace bitlathe::cli {

struct StreamJob {
  Engine& engine;
  const Program& program;
  std::vector<Argument> arguments;
  size_t streamed;  // The argument that `file` supplies. It has no rows yet.
  InputFile& file;
  SlabOptions options;
};

// Gives nothing if it has finished. If it could not begin, it gives the whole input, to be run as any other.
StatusOr<std::optional<Tensor>> FilterStream(const StreamJob& job,
                                             absl::FunctionRef<Status(const Tensor&)> sink,
                                             CallReport& report);

}  // namespace bitlathe::cli
