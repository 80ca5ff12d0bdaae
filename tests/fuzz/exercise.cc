#include "tests/fuzz/exercise.h"

#include <sys/time.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <numeric>
#include <random>
#include <utility>

#include "compiler/eval/evaluate.h"
#include "compiler/eval/interpreter.h"
#include "compiler/ir/printer.h"
#include "compiler/lower/lower.h"
#include "compiler/simplify/simplify.h"
#include "tests/random_graphs/by_definition.h"

namespace bitlathe::fuzz {
namespace {

constexpr int64_t kMaxInputElements = 1 << 12;
constexpr int64_t kMaxInterpretedElements = 1 << 16;  // Of all nodes together.

[[noreturn]] void Fail(std::string_view finding) {
  fmt::print(stderr, "finding: {}\n", finding);
  std::abort();
}

void SetCpuTimer(time_t seconds) {
  const itimerval timer = {.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

bool IsSmall(const Graph& graph) {
  int64_t elements = 0;
  for (NodeId id = 0; id < graph.size() && elements <= kMaxInterpretedElements; ++id)
    elements += graph[id].type.element_count();
  return elements <= kMaxInterpretedElements;
}

StatusOr<std::vector<Tensor>> Outputs(const Graph& graph, std::span<const Tensor> inputs) {
  std::vector<Tensor> outputs;
  for (const Graph::Port& port : graph.outputs()) outputs.push_back(Tensor::Allocate(graph[port.node].type));
  BITLATHE_TRY(Interpret(graph, inputs, outputs));
  return outputs;
}

void Compare(const Graph& written, const Graph& simplified, std::span<const Tensor> inputs) {
  const StatusOr<std::vector<Tensor>> before = Outputs(written, inputs);
  if (!Accepted(before.status())) return;  // The simplifier may remove a look-up, and its failing check.
  const StatusOr<std::vector<Tensor>> after = Outputs(simplified, inputs);
  if (after.ok() && std::ranges::equal(*before, *after, SameElements)) return;
  Fail(fmt::format("simplifying changes the result\n{}became\n{}{}", Print(written), Print(simplified),
                   after.status().ToString()));
}

}  // namespace

CpuDeadline::CpuDeadline() {
  std::signal(SIGPROF, [](int) { std::abort(); });
  SetCpuTimer(10);
}

CpuDeadline::~CpuDeadline() { SetCpuTimer(0); }

TensorType DefaultType() { return {DType::kUint8, {2, 12}}; }

Argument MakeArgument(std::string name, const TensorType& type) {
  if (!Validate(type).ok()) return MakeArgument(std::move(name), DefaultType());
  if (type.element_count() > kMaxInputElements) return {std::move(name), Tensor(type, nullptr, nullptr)};
  std::minstd_rand random(std::accumulate(name.begin(), name.end(), 1U));
  // Short inputs are mostly indices and extents, which are refused unless they are small.
  const bool is_short = type.element_count() <= 4;
  const Tensor value = Tensor::Allocate(type);
  for (int64_t i = 0; i < type.element_count(); ++i) {
    const Bits number = is_short ? random() % 3 : (Bits{random()} * 0x9E3779B97F4A7C15) >> (random() % 64);
    const Bits signed_number = is_short || random() % 4 != 0 ? number : -number;
    value.Set(i, Evaluate(Op::kCast, type.dtype, DType::kInt64, {&signed_number, 1}));
  }
  return {std::move(name), value};
}

bool Accepted(const Status& status) {
  if (!status.ok() && !absl::IsInvalidArgument(status) && !absl::IsResourceExhausted(status))
    Fail(status.ToString());
  return status.ok();
}

void Exercise(const Program& program, const std::vector<Argument>& arguments) {
  const StatusOr<Specialization> specialization = program.Specialize(arguments);
  if (!Accepted(specialization.status())) return;
  const Graph& written = specialization->graph;
  const Graph simplified = Simplify(written);
  Print(simplified);

  std::vector<Tensor> inputs;
  std::vector<Dims> strides;
  for (const Argument& argument : arguments) {
    inputs.push_back(argument.value);
    strides.push_back(argument.value.strides());
  }
  // A request may turn the simplifier off. That is the rarer way, so it gets a share of the graphs.
  try {
    Lower(written.size() % 4 == 0 ? written : simplified, strides);
  } catch (const TooIntricate&) {
    return;
  }

  const bool has_data = std::ranges::all_of(
      inputs, [](const Tensor& input) { return input.type().element_count() <= kMaxInputElements; });
  if (has_data && IsSmall(written)) Compare(written, simplified, inputs);
}

}  // namespace bitlathe::fuzz
