// A call of a program, as it passes from one phase of the Engine to the next.
#pragma once

#include <absl/container/inlined_vector.h>

#include <memory>
#include <vector>

#include "runtime/programs/prepared_program.h"
#include "runtime/programs/program_registry.h"

namespace bitlathe {

class Executable;

using Tensors = absl::InlinedVector<Tensor, 4>;

// What a caller asks for.
struct Invocation {
  std::shared_ptr<const RegisteredProgram> program;
  std::vector<Argument> arguments;  // In any order.
  // Where to write each output, in the program's order. A destination may have any strides and may overlap
  // anything. Outputs whose destination is missing or has null data are allocated.
  Tensors destinations;
  bool simplifies = true;
  // Another process can write to the arguments' memory while the call runs.
  bool arguments_may_change = false;
};

// The memory that one run reads and writes.
struct Operands {
  Tensors inputs;        // In the program's order.
  Tensors destinations;  // As in an Invocation.
};

// An invocation that has been checked, and whose outputs' types are known.
struct PreparedCall {
  std::shared_ptr<PreparedProgram> program;
  Operands operands;

  const std::vector<OutputType>& output_types() const { return program->output_types(); }
};

// A prepared program and the way to run it. It may be kept, and serves any operands that have the types,
// strides, aliases, shape-deciding values and measured sizes that it was prepared for.
struct Runnable {
  std::shared_ptr<const PreparedProgram> program;
  std::shared_ptr<const Executable> code;  // Null for the interpreter.
};

}  // namespace bitlathe
