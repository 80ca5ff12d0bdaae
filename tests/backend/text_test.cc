// Runs the files in cases/: programs, beside what `explain --stage loops` says of them for AVX2.
#include <absl/strings/str_split.h>
#include <gtest/gtest.h>

#include "compiler/simplify/simplify.h"
#include "tests/backend/harness.h"
#include "tests/text_cases/text_cases.h"

namespace bitlathe {
namespace {

// The plan without its inputs and outputs, after checking that its kernels give the interpreter's bits.
Lines Lowered(const Graph& graph, const std::vector<Tensor>& inputs) {
  const Job job = MakeJob(Simplify(graph), inputs);
  EXPECT_TRUE(RunsCorrectly(*MakeBackend(), job));
  const std::string listing =
      MakeBackend({.cpu = "x86-64-v3"})->Explain(*job.plan, NativeBackend::Listing::kLoops).value();
  Lines lines = absl::StrSplit(listing, '\n', absl::SkipEmpty());
  lines.erase(lines.begin(), lines.begin() + std::ssize(inputs) + std::ssize(graph.outputs()));
  return lines;
}

TEST(Text, ProgramsLowerToTheLoopsBesideThem) { ExpectCasesHold(CASES_FOLDER, Lowered); }

}  // namespace
}  // namespace bitlathe
