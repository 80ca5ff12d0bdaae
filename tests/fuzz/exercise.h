// What the fuzzers of programs do with one that was accepted.
#pragma once

#include <string>
#include <vector>

#include "compiler/frontend/program.h"

namespace bitlathe::fuzz {

// Far below the defaults, so that a run takes milliseconds unless some work goes uncounted.
inline constexpr ProgramLimits kLimits = {
    .max_nodes = 2'000, .max_steps = 20'000, .max_folded_bytes = 4 << 20};

// Aborts, so that libFuzzer keeps the input, if this object lives for ten seconds of CPU time.
// libFuzzer's own time-out goes by the clock, which a busy machine trips.
class CpuDeadline {
 public:
  CpuDeadline();
  CpuDeadline(const CpuDeadline&) = delete;
  CpuDeadline& operator=(const CpuDeadline&) = delete;
  ~CpuDeadline();
};

// For an input whose type the program leaves open.
TensorType DefaultType();

// An argument whose values follow from its name. If it is large it has a type and no data.
Argument MakeArgument(std::string name, const TensorType& type);

// Aborts unless the status is OK, or one that a user's mistake may cause.
bool Accepted(const Status& status);

// Specialises, simplifies, lowers and prints. If the tensors are small, it also aborts unless the
// interpreter gives the same result before and after simplifying.
void Exercise(const Program& program, const std::vector<Argument>& arguments);

}  // namespace bitlathe::fuzz
