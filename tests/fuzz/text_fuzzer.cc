// Program text. A comment such as "# x: uint8[2, 3]" gives an input's type.
#include <algorithm>
#include <charconv>

#include "tests/fuzz/exercise.h"

namespace bitlathe::fuzz {
namespace {

TensorType DeclaredType(std::string_view text, const std::string& name) {
  const std::string label = fmt::format("# {}: ", name);
  const size_t start = text.find(label);
  if (start == text.npos) return DefaultType();
  text.remove_prefix(start + label.size());
  text = text.substr(0, text.find(']'));
  const std::string_view dtype = text.substr(0, text.find('['));
  const auto* found = std::ranges::find(kAllDTypes, dtype, DTypeName);
  if (found == kAllDTypes.end()) return DefaultType();
  TensorType type{*found};
  for (const char* next = text.begin() + dtype.size(); next < text.end();) {
    int64_t extent = 0;
    const auto [end, error] = std::from_chars(next, text.end(), extent);
    if (error == std::errc()) type.shape.push_back(extent);
    next = std::max(end, next + 1);
  }
  return type;
}

void Fuzz(std::string_view text) {
  const CpuDeadline deadline;
  const auto program = ParseProgramText(text, "fuzz.py", "", kLimits);
  if (!Accepted(program.status())) return;
  std::vector<Argument> arguments;
  for (const std::string& name : (*program)->input_names())
    arguments.push_back(MakeArgument(name, DeclaredType(text, name)));
  Exercise(**program, arguments);
}

}  // namespace
}  // namespace bitlathe::fuzz

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bitlathe::fuzz::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
