// Keeps the manual's tables equal to the code's. BITLATHE_UPDATE_DOCS=1 rewrites them.
#include <absl/strings/str_replace.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "compiler/frontend/limits.h"
#include "compiler/frontend/numpy/library.h"

namespace bitlathe::frontend {
namespace {

constexpr std::string_view kMarker =
    "<!-- The rest is generated: BITLATHE_UPDATE_DOCS=1 build/tests/frontend_test -->\n";

std::string Cell(std::string_view text) { return absl::StrReplaceAll(std::string(text), {{"|", "\\|"}}); }

// "a: array, axis: axes = None" becomes "a, axis=None".
std::string WithoutKinds(std::string_view signature) {
  std::string text;
  bool in_kind = false;
  for (const char next : absl::StrReplaceAll(std::string(signature), {{" = ", "="}})) {
    in_kind = next == ':' || (in_kind && next != ',' && next != '=');
    if (!in_kind) text += next;
  }
  return text;
}

std::string_view TypesName(TypeSet types) {
  switch (types) {
    case kBools: return "bool";
    case kIntegers: return "integers";
    case kFloats: return "floats";
    case kBitTypes: return "bool, integers";
    case kNumbers: return "integers, floats";
    case kAllTypes: break;
  }
  return "all";
}

std::string OperationTables() {
  std::string text;
  for (const Family& family : Library()) {
    text += fmt::format("\n## {}\n\n| function | parameters | types and edge cases |\n|---|---|---|\n",
                        family.title);
    std::string_view previous;
    for (const Function& function : family.functions) {
      const std::string parameters =
          function.signature == previous ? "the same" : "`" + WithoutKinds(function.signature) + "`";
      text += fmt::format("| `{}` | {} | {} |\n",
                          absl::StrReplaceAll(std::string(function.names), {{" ", "`, `"}}), parameters,
                          Cell(function.summary));
      previous = function.signature;
    }
  }
  text +=
      "\n## The core IR\n\nEverything above becomes these, which are what `bitlathe explain` prints.\n\n"
      "| operation | operands | operand types | meaning |\n|---|---|---|---|\n";
  for (const OpInfo& op : AllOps()) {
    text += fmt::format("| `{}` | {} | {} | {} |\n", op.name,
                        op.arity == kVariadic ? "any" : std::to_string(op.arity), TypesName(op.operand_types),
                        Cell(op.meaning));
  }
  return text;
}

std::string LimitTable() {
  const ProgramLimits movable;
  const std::initializer_list<std::pair<std::string_view, int64_t>> limits = {
      {"bytes of the text, `Graph` message or ONNX file (`--max-program-bytes`)", movable.max_bytes},
      {"nodes of the core IR, with inputs and outputs (`--max-nodes`)", movable.max_nodes},
      {"steps, and separately tokens of text or list items of a `Graph` (`--max-steps`)", movable.max_steps},
      {"folded bytes (`--max-folded-bytes`)", movable.max_folded_bytes},
      {"levels of brackets, blocks and operators", kMaxSyntaxDepth},
      {"levels of calls and expressions together", kMaxEvaluationDepth},
      {"bits of a Python integer", kMaxIntegerBits},
      {"bytes of a name or a string, docstrings apart", kMaxNameOrStringBytes},
      {"bytes of a module's name", kMaxImportBytes},
      {"bytes of a number as written", kMaxNumberBytes},
      {"bytes of the file's name", kMaxFileNameBytes},
      {"parameters of a function", kMaxParameters},
      {"elements of an input that decides a shape", kMaxSmallInputElements},
      {"sizes that come from bulk data", kMaxMeasurements},
      {"axes of an array", kMaxRank},
  };
  std::string text = "\n| what | at most |\n|---|---|\n";
  for (const auto& [what, limit] : limits) text += fmt::format("| {} | {} |\n", what, limit);
  return text;
}

void ExpectPageEndsWith(std::string_view name, const std::string& generated) {
  const std::string path = fmt::format("{}/docs/{}", BITLATHE_SOURCE, name);
  const std::string page = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  const size_t marker = page.find(kMarker);
  ASSERT_NE(marker, std::string::npos) << path;
  const size_t start = marker + kMarker.size();
  if (std::getenv("BITLATHE_UPDATE_DOCS") != nullptr) {
    std::ofstream(path) << page.substr(0, start) << generated;
    GTEST_SKIP() << "rewrote " << path;
  }
  EXPECT_EQ(page.substr(start), generated) << "run this test with BITLATHE_UPDATE_DOCS=1";
}

TEST(Manual, ListsEveryOperation) { ExpectPageEndsWith("operations.md", OperationTables()); }

TEST(Manual, ListsEveryLimit) { ExpectPageEndsWith("program-text.md", LimitTable()); }

}  // namespace
}  // namespace bitlathe::frontend
