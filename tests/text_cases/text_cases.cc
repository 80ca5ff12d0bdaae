#include "tests/text_cases/text_cases.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <sstream>

#include "compiler/frontend/program.h"

namespace bitlathe {
namespace {

std::string Between(const std::string& text, const std::string& open, char close) {
  const size_t begin = text.find(open) + open.size();
  return text.substr(begin, text.find(close, begin) - begin);
}

// Reads "def f(x: uint8[4, 2], i: int64[()]):".
std::vector<Argument> RandomArguments(const std::string& header) {
  std::mt19937_64 random(1);
  std::vector<Argument> arguments;
  for (const std::string& parameter : Lines(absl::StrSplit(header.substr(header.find('(')), ']'))) {
    if (parameter.find('[') == std::string::npos) break;
    TensorType type{DTypeFromName(Between(parameter, ": ", '[')).value()};
    for (const std::string& extent : Lines(absl::StrSplit(Between(parameter, "[", ']'), ','))) {
      if (extent != "()") type.shape.push_back(std::stoll(extent));
    }
    const Tensor value = Tensor::Allocate(type);
    for (int64_t i = 0; i < type.element_count(); ++i) value.Set(i, random());
    arguments.push_back({Between(parameter, parameter[0] == '(' ? "(" : ", ", ':'), value});
  }
  return arguments;
}

Lines DescribeFunction(const std::string& program, const std::string& header, DescribeCase describe) {
  const std::vector<Argument> arguments = RandomArguments(header);
  const std::string text = "import numpy as np\nimport bitlathe as bl\n" + program;
  const Graph graph = ParseProgramText(text, "case.py", Between(header, "def ", '('))
                          .value()
                          ->Specialize(arguments)
                          .value()
                          .graph;
  std::vector<Tensor> inputs;
  for (const Argument& argument : arguments) inputs.push_back(argument.value);
  return describe(graph, inputs);
}

// The case as it should be.
std::string Expected(const std::string& paragraph, DescribeCase describe) {
  Lines comments;
  Lines left;
  std::string program;
  for (const std::string& line : Lines(absl::StrSplit(paragraph, '\n'))) {
    const std::string code(absl::StripTrailingAsciiWhitespace(line.substr(0, line.find("#>"))));
    if (code.empty()) continue;
    (code[0] == '#' ? comments : left).push_back(code);
    program += code + "\n";
  }
  Lines right;
  for (const std::string& line : left) {
    if (!line.starts_with("def ")) continue;
    SCOPED_TRACE(line);
    const Lines described = DescribeFunction(program, line, describe);
    if (right.empty()) right = described;
    EXPECT_EQ(described, right);
  }
  std::string expected;
  for (const std::string& comment : comments) expected += comment + "\n";
  left.resize(std::max(left.size(), right.size()));
  for (int i = 0; i < left.size(); ++i) {
    expected += (i < right.size() ? fmt::format("{:<75} #> {}", left[i], right[i]) : left[i]) + "\n";
  }
  return expected;
}

}  // namespace

void ExpectCasesHold(const std::filesystem::path& folder, DescribeCase describe) {
  const bool updating = std::getenv("BITLATHE_UPDATE_CASES") != nullptr;
  int cases = 0;
  for (const std::filesystem::path& path : std::filesystem::directory_iterator(folder)) {
    SCOPED_TRACE(path);
    std::stringstream file;
    file << std::ifstream(path).rdbuf();
    std::string updated;
    for (const std::string& paragraph :
         Lines(absl::StrSplit(file.str() + "\n", "\n\n", absl::SkipWhitespace()))) {
      const std::string expected = Expected(paragraph, describe);
      if (!updating) EXPECT_EQ(paragraph + "\n", expected);
      updated += (updated.empty() ? "" : "\n") + expected;
      ++cases;
    }
    if (updating) std::ofstream(path) << updated;
  }
  EXPECT_GT(cases, 0);
}

}  // namespace bitlathe
