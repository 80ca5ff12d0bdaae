// Runs the files in cases/: programs, beside the graphs that they simplify to.
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include "compiler/eval/interpreter.h"
#include "compiler/ir/printer.h"
#include "compiler/simplify/simplify.h"
#include "tests/random_graphs/by_definition.h"
#include "tests/text_cases/text_cases.h"

namespace bitlathe {
namespace {

// The simplified graph without its inputs, after checking that it computes or refuses what the original does.
Lines Optimized(const Graph& graph, const std::vector<Tensor>& inputs) {
  const Graph simple = Simplify(graph);
  for (int i = 0; i < graph.outputs().size(); ++i) {
    const StatusOr<Tensor> before = InterpretNode(graph, graph.outputs()[i].node, inputs);
    const StatusOr<Tensor> after = InterpretNode(simple, simple.outputs()[i].node, inputs);
    EXPECT_EQ(after.status(), before.status());
    if (before.ok() && after.ok()) EXPECT_TRUE(SameElements(*before, *after));
  }
  Lines lines = absl::StrSplit(Print(simple), '\n', absl::SkipEmpty());
  lines.erase(lines.begin(), lines.begin() + std::ssize(inputs));
  for (std::string& line : lines) {
    if (line.starts_with("output")) line = "return " + line.substr(line.rfind('%'));
  }
  return lines;
}

TEST(Text, ProgramsSimplifyToTheGraphsBesideThem) { ExpectCasesHold(CASES_FOLDER, Optimized); }

}  // namespace
}  // namespace bitlathe
