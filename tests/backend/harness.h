// From program text to plans, listings and checked runs.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "compiler/frontend/program.h"
#include "compiler/lower/plan.h"
#include "runtime/native/native_backend.h"

namespace bitlathe {

using Inputs = std::vector<std::pair<std::string, TensorType>>;

struct Job {
  Graph graph;
  std::vector<Tensor> inputs;  // Random bytes.
  std::shared_ptr<const Plan> plan;
};

// `body` is the body of a function of the inputs.
Job MakeJob(const std::string& body, const Inputs& inputs);
Job MakeExample(const std::string& name, const Inputs& inputs);
Job MakeJob(Graph graph, std::vector<Tensor> inputs);

std::unique_ptr<NativeBackend> MakeBackend(const NativeBackend::Options& options = {});

StatusOr<std::vector<Tensor>> RunCompiled(NativeBackend& backend, const Job& job);

// Compares compiled code with the interpreter.
bool RunsCorrectly(NativeBackend& backend, const Job& job);

int CountTemporaries(const Plan& plan);

}  // namespace bitlathe
