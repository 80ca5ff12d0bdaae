#include "tests/frontend/harness.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>

#include "compiler/eval/evaluate.h"
#include "compiler/eval/interpreter.h"

namespace bitlathe::frontend {
namespace {

std::string Spelled(DType dtype, Bits bits) {
  if (IsSigned(dtype)) return std::to_string(IntegerValue(dtype, bits));
  if (!IsFloat(dtype)) return std::to_string(bits);
  const auto real = std::bit_cast<double>(Evaluate(Op::kCast, DType::kFloat64, dtype, {&bits, 1}));
  return std::isnan(real) ? "nan" : fmt::format("{}", real);
}

std::string Refused(const Status& status) {
  const bool names_a_flag = status.message().find("(--max-") != absl::string_view::npos;
  EXPECT_EQ(status.code(),
            names_a_flag ? absl::StatusCode::kResourceExhausted : absl::StatusCode::kInvalidArgument);
  return "refused: " + std::string(status.message());
}

}  // namespace

Tensor TensorOf(std::string_view expression) {
  return Execute(*ParseProgramText(FileWith(expression, {}), "test.py", "").value(), {}).value().front();
}

const Inputs& StandardInputs() {
  static const Inputs inputs = {
      {"x", TensorOf("np.uint8([[0, 50, 100], [150, 200, 250]])")},
      {"v", TensorOf("np.int16([3, -1, 4, -1, 5, -9])")},
      {"r", TensorOf("np.float32([1.5, -2.5, np.nan, -0.0])")},
      {"i", TensorOf("np.int32([2, 0])")},
      {"n", TensorOf("2")},
      {"big", TensorOf("np.zeros(100, np.uint8)")},
  };
  return inputs;
}

std::string FileWith(std::string_view body, const Inputs& inputs) {
  std::string file = "import numpy as np\nimport bitlathe as bl\ndef f(";
  for (const Argument& input : inputs) file += input.name + ", ";
  file += "):\n";
  for (size_t end = body.find('\n'); end != body.npos; end = body.find('\n')) {
    file += fmt::format("    {}\n", body.substr(0, end));
    body.remove_prefix(end + 1);
  }
  return file + fmt::format("    return {}\n", body);
}

StatusOr<std::vector<Tensor>> Execute(const Program& program, const Inputs& inputs) {
  BITLATHE_ASSIGN(const Specialization specialization, program.Specialize(inputs));
  const Graph& graph = specialization.graph;
  std::vector<Tensor> values;
  std::vector<Tensor> outputs;
  for (const Argument& input : inputs) values.push_back(input.value);
  for (const Graph::Port& output : graph.outputs())
    outputs.push_back(Tensor::Allocate(graph[output.node].type));
  BITLATHE_TRY(Interpret(graph, values, outputs));
  return outputs;
}

std::string Outcome(const StatusOr<std::shared_ptr<const Program>>& program, const Inputs& inputs) {
  if (!program.ok()) return Refused(program.status());
  const StatusOr<std::vector<Tensor>> outputs = Execute(**program, inputs);
  if (!outputs.ok()) return Refused(outputs.status());
  std::string text;
  for (const Tensor& output : *outputs) {
    text += (text.empty() ? "" : "; ") + ToString(output.type());
    for (int64_t i = 0; i < output.type().element_count(); ++i)
      text += " " + Spelled(output.dtype(), output.At(i));
  }
  return text;
}

std::string OutcomeOfFile(std::string_view text, const Inputs& inputs) {
  return Outcome(ParseProgramText(text, "test.py", ""), inputs);
}

std::string OutcomeOf(std::string_view body, const Inputs& inputs) {
  return OutcomeOfFile(FileWith(body, inputs), inputs);
}

void ExpectRefusal(const std::string& outcome, std::string_view cause, std::string_view program) {
  // The second line only quotes the source.
  const std::string message = outcome.substr(0, outcome.find('\n'));
  EXPECT_TRUE(message.starts_with("refused: ") && message.find(cause) != message.npos)
      << program.substr(0, 200) << "\n  gave: " << message.substr(0, 300)
      << "\n  not a refusal for: " << cause;
}

}  // namespace bitlathe::frontend
