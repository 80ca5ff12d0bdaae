// A Graph message. Its inputs get the types that it declares.
#include <algorithm>

#include "bitlathe/v1/graph.pb.h"
#include "compiler/frontend/numpy/library.h"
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

// What the strings of a call may hold: the library's names and keywords, and some text and large integers.
std::vector<std::string_view> Words() {
  std::vector<std::string_view> words = {">u2",  ">f4",  "F",      "little",
                                         "wrap", "edge", "unsafe", "-18446744073709551616"};
  const auto add_words = [&](std::string_view text) {
    for (size_t end = 0; !text.empty(); text.remove_prefix(std::min(end + 1, text.size()))) {
      end = std::min(text.find_first_of(" ,:*'"), text.size());
      if (end > 0 && std::ranges::count(words, text.substr(0, end)) == 0)
        words.push_back(text.substr(0, end));
    }
  };
  for (const frontend::Family& family : frontend::Library()) {
    for (const frontend::Function& function : family.functions) {
      add_words(function.names);
      add_words(function.signature);
    }
  }
  return words;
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
  static const std::vector<std::string_view> words = bitlathe::fuzz::Words();
  bitlathe::v1::Graph scratch;
  return bitlathe::fuzz::MutateMessage(scratch, words, data, size, max_size, seed);
}
