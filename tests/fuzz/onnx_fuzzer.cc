// An ONNX model. Its inputs get the types that it declares.
#include <algorithm>

#include "compiler/frontend/onnx/onnx_program.h"
#include "compiler/frontend/onnx/operator.h"
#include "onnx.pb.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/message_mutator.h"

namespace bitlathe::fuzz {
namespace {

// The names of the operators and their attributes, and the strings that attributes take.
std::vector<std::string_view> Vocabulary() {
  namespace table = frontend::onnx;
  std::vector<std::string_view> words = {"",         "LEFT", "RIGHT",   "DCR",  "CRD",
                                         "constant", "edge", "reflect", "wrap", "FLOAT"};
  for (const auto family : {table::ElementwiseOperators, table::CreationOperators, table::ShapeOperators,
                            table::SliceOperators, table::ReductionOperators}) {
    for (const table::Operator& op : family()) {
      words.push_back(op.name);
      for (const table::Formal& formal : table::ParseFormals(op.attributes)) words.push_back(formal.name);
    }
  }
  return words;
}

void Fuzz(std::string_view model) {
  const CpuDeadline deadline;
  const StatusOr<OnnxInterface> declared = DescribeOnnxModel(model, kLimits);
  if (!Accepted(declared.status())) return;
  std::vector<Argument> arguments;
  for (const OnnxPort& input : declared->inputs) {
    TensorType type{input.dtype.value_or(DefaultType().dtype), input.shape.value_or(DefaultType().shape)};
    std::ranges::replace(type.shape, -1, 3);
    arguments.push_back(MakeArgument(input.name, type));
  }
  Exercise(*ReadOnnxModel(model, kLimits).value(), arguments);
}

}  // namespace
}  // namespace bitlathe::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bitlathe::fuzz::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  static const std::vector<std::string_view> words = bitlathe::fuzz::Vocabulary();
  onnx::ModelProto scratch;
  return bitlathe::fuzz::MutateMessage(scratch, words, data, size, max_size, seed);
}
