// A Graph message. Its inputs get the types that it declares.
#include "bitlathe/v1/graph.pb.h"
#include "proto/convert.h"
#include "tests/fuzz/exercise.h"
#include "tests/fuzz/message_mutator.h"

namespace bitlathe::fuzz {
namespace {

TensorType DeclaredType(const v1::GraphInput& input) {
  TensorType type = DefaultType();
  type.dtype = FromMessage(input.dtype()).value_or(type.dtype);
  if (input.has_shape()) type.shape.clear();
  for (const int64_t extent : input.shape().extents()) type.shape.push_back(extent == -1 ? 3 : extent);
  return type;
}

void Fuzz(const uint8_t* data, size_t size) {
  const CpuDeadline deadline;
  v1::Graph message;
  if (!message.ParseFromArray(data, static_cast<int>(size))) return;
  const auto program = ReadGraphMessage(message, kLimits);
  if (!Accepted(program.status())) return;
  std::vector<Argument> arguments;
  for (const v1::GraphInput& input : message.inputs())
    arguments.push_back(MakeArgument(input.name(), DeclaredType(input)));
  Exercise(**program, arguments);
}

}  // namespace
}  // namespace bitlathe::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bitlathe::fuzz::Fuzz(data, size);
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  bitlathe::v1::Graph scratch;
  return bitlathe::fuzz::MutateMessage(scratch, {}, data, size, max_size, seed);
}
