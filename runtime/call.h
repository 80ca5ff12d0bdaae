// One request, on its way through the Engine.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "bitlathe/v1/engine.pb.h"
#include "compiler/frontend/program.h"

namespace bitlathe {

struct RegisteredProgram;
class PreparedProgram;

struct OutputType {
  std::string name;
  TensorType type;
};

struct Call {
  std::shared_ptr<const RegisteredProgram> program;
  // In any order. Prepare puts them in the program's.
  std::vector<Argument> arguments;
  v1::Options options;
  // Another process can write to the arguments' memory while the call runs.
  bool arguments_may_change = false;
  // It will be prepared and not run, so the limits on running do not apply.
  bool is_dry_run = false;

  // Where to write each output, in the program's order. A destination may have any strides and may
  // overlap anything. Run allocates those that are missing or have null data.
  std::vector<Tensor> outputs;

  std::shared_ptr<PreparedProgram> prepared;  // Set by Prepare.
  v1::Report report;

  // After Prepare.
  const std::vector<OutputType>& output_types() const;
};

}  // namespace bitlathe
