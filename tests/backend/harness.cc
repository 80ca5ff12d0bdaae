#include "tests/backend/harness.h"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <random>
#include <sstream>

#include "compiler/base/buffer_pool.h"
#include "compiler/eval/interpreter.h"
#include "compiler/lower/lower.h"
#include "compiler/simplify/simplify.h"
#include "tests/random_graphs/by_definition.h"

namespace bitlathe {
namespace {

template <typename T>
T OrThrow(StatusOr<T> result) {
  if (!result.ok()) throw std::runtime_error(result.status().ToString());
  return *std::move(result);
}

Tensor RandomTensor(const TensorType& type, uint64_t seed) {
  const Tensor tensor = Tensor::Allocate(type);
  std::mt19937_64 random(seed);
  for (int64_t offset = 0; offset < type.byte_size(); offset += 8) {
    const uint64_t bits = random();
    std::memcpy(tensor.data() + offset, &bits, std::min<int64_t>(8, type.byte_size() - offset));
  }
  return tensor;
}

Job FromText(const std::string& text, const Inputs& inputs) {
  std::vector<Argument> arguments;
  std::vector<Tensor> values;
  for (const auto& [name, type] : inputs) {
    values.push_back(RandomTensor(type, values.size()));
    arguments.push_back({name, values.back()});
  }
  const auto program = OrThrow(ParseProgramText(text, "job.py", ""));
  return MakeJob(Simplify(OrThrow(program->Specialize(arguments)).graph), values);
}

// Filled with noise, so that an element that is never written shows.
std::vector<Tensor> OutputsOf(const Graph& graph) {
  std::vector<Tensor> outputs;
  for (const Graph::Port& output : graph.outputs())
    outputs.push_back(RandomTensor(graph[output.node].type, 99));
  return outputs;
}

}  // namespace

Job MakeJob(Graph graph, std::vector<Tensor> inputs) {
  std::vector<Dims> strides;
  for (const Tensor& input : inputs) strides.push_back(input.strides());
  auto plan = std::make_shared<const Plan>(Lower(graph, strides));
  return {std::move(graph), std::move(inputs), std::move(plan)};
}

Job MakeJob(const std::string& body, const Inputs& inputs) {
  std::string text = "import numpy as np\nimport bitlathe as bl\ndef f(";
  for (const auto& [name, type] : inputs) text += name + ", ";
  text += "):\n";
  std::istringstream lines(body);
  for (std::string line; std::getline(lines, line);) text += "    " + line + "\n";
  return FromText(text, inputs);
}

Job MakeExample(const std::string& name, const Inputs& inputs) {
  std::ostringstream text;
  text << std::ifstream(BITLATHE_EXAMPLES "/" + name + ".py").rdbuf();
  return FromText(text.str(), inputs);
}

std::unique_ptr<NativeBackend> MakeBackend(const NativeBackend::Options& options) {
  static BufferPool pool(int64_t{64} << 20);
  return OrThrow(NativeBackend::Create(options, &pool));
}

StatusOr<std::vector<Tensor>> RunCompiled(NativeBackend& backend, const Job& job) {
  BITLATHE_ASSIGN(const auto executable, backend.Load(job.plan, nullptr));
  std::vector<Tensor> outputs = OutputsOf(job.graph);
  BITLATHE_TRY(backend.Run(*executable, job.inputs, outputs));
  return outputs;
}

bool RunsCorrectly(NativeBackend& backend, const Job& job) {
  const std::vector<Tensor> expected = OutputsOf(job.graph);
  const auto same = [](const Tensor& a, const Tensor& b) {
    return std::memcmp(a.data(), b.data(), a.type().byte_size()) == 0 || SameElements(a, b);
  };
  return Interpret(job.graph, job.inputs, expected).ok() &&
         std::ranges::equal(OrThrow(RunCompiled(backend, job)), expected, same);
}

int CountTemporaries(const Plan& plan) {
  return static_cast<int>(std::ranges::count(plan.buffers, Buffer::Kind::kTemporary, &Buffer::kind));
}

}  // namespace bitlathe
