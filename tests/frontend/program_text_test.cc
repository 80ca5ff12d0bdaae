// Program files as a whole: entry points, inputs, outputs and messages.
#include <gtest/gtest.h>

#include "tests/frontend/harness.h"

namespace bitlathe::frontend {
namespace {

using Names = std::vector<std::string>;

Inputs OnlyX() { return {StandardInputs()[0]}; }

StatusOr<Specialization> Specialized(std::string_view body, const Inputs& inputs = StandardInputs()) {
  return ParseProgramText(FileWith(body, inputs), "test.py", "").value()->Specialize(inputs);
}

Names OutputNames(std::string_view body) {
  Names names;
  const Graph graph = Specialized(body).value().graph;
  for (const Graph::Port& output : graph.outputs()) names.push_back(output.name);
  return names;
}

TEST(ProgramText, ReadsFilesAsPeopleSaveThem) {
  for (const std::string_view file : {
           "def f(x):\n    y = (x[0] +\n  1)\n    return y\n",
           "\xEF\xBB\xBF"
           "def f(x):\r\n    y = x[0] + \\\r\n 1\r\n\r\n    return y",
           "def f(x):\r\ty = x[0] + 1\r\treturn y\r",
           "# größe\ndef f(x):  # 図\n\t'''é \\d ''\n'''\n\tgröße = 1\n   # \xE9\n\treturn x[0] + "
           "größe\n\f\n\t",
       }) {
    EXPECT_EQ(OutcomeOfFile(file, OnlyX()), "uint8[3] 1 51 101") << file;
  }
  const std::string utf16(
      "\xFF\xFE"
      "d\0e\0f\0",
      8);
  ExpectRefusal(OutcomeOfFile(utf16), "save it as UTF-8", "UTF-16");
}

TEST(ProgramText, IgnoresAnnotationsAndAScriptsDriver) {
  EXPECT_EQ(OutcomeOfFile(R"(
from __future__ import annotations
import bitlathe, numpy.typing as npt
from numpy import uint16
Bytes = npt.NDArray[uint16]
SHIFT: int = 4

@bitlathe.jit
def unused(x): pass

@bitlathe.jit(engine="jit")
def f(x: Bytes, /, *, shift: int | None = SHIFT) -> Missing:
    return uint16(x[0]) << shift

if __name__ == "__main__":
    import sys
    with open(sys.argv[1], "rb") as file:
        while data := file.read(2):
            print(f"{f(data or b'0'):>4}")
elif __name__ == '__main__': del SHIFT
else:
    SHIFT += 0
)",
                          OnlyX()),
            "uint16[3] 0 800 1600");
}

TEST(ProgramText, ASkippedDriverIsNotTakenForAnEmptyOne) {
  constexpr std::string_view kFile =
      "__name__ = '__main__'\nK = 1\nif __name__ == '__main__': K = 2\ndef f(x): return x + K\n";
  ExpectRefusal(OutcomeOfFile(kFile, OnlyX()), "do not set `__name__`", kFile);
}

TEST(ProgramText, MessageGivesThePlaceAndQuotesTheLine) {
  EXPECT_EQ(OutcomeOfFile("def g(a):\r\n\té = 1 + a.reshape(2, -1, 2)\r\ndef f(x): return g(x)", OnlyX()),
            "refused: test.py:2:10: cannot reshape uint8[2, 3] to [2, -1, 2]: 3 is not a multiple of 2\n"
            "    é = 1 + a.reshape(2, -1, 2)");
  ExpectRefusal(OutcomeOf("x + 1 + 256"), "test.py:4:18: ", "the second operator");
}

TEST(ProgramText, EntryPointIsTheLastFunctionUnlessNamed) {
  constexpr std::string_view kFile = "def one(x): return 1\ndef two(x, k=2): return k\n";
  EXPECT_EQ(Outcome(ParseProgramText(kFile, "a.py", ""), OnlyX()), "int64[] 2");
  EXPECT_EQ(Outcome(ParseProgramText(kFile, "a.py", "one"), OnlyX()), "int64[] 1");
  ExpectRefusal(Outcome(ParseProgramText(kFile, "a.py", "three")),
                "a.py: there is no function 'three': the file defines one, two", kFile);
  ExpectRefusal(OutcomeOfFile(""), "defines no function", "an empty file");
}

TEST(ProgramText, InputsMatchByNameAndMayReplaceDefaults) {
  const auto program = ParseProgramText("def f(a, b, k=1): return (a - b) * k", "a.py", "");
  const Argument a = {"a", TensorOf("5")};
  const Argument b = {"b", TensorOf("2")};
  EXPECT_EQ(program.value()->input_names(), (Names{"a", "b"}));
  EXPECT_EQ(Outcome(program, {b, a}), "int64[] 3");
  EXPECT_EQ(Outcome(program, {b, {"k", a.value}, a}), "int64[] 15");
  ExpectRefusal(Outcome(program, {a}), "the input 'b' of f is missing", "a");
  ExpectRefusal(Outcome(program, {a, b, a}), "the input 'a' is given twice", "a, b, a");
  ExpectRefusal(Outcome(program, {a, b, {"c", a.value}}), "f has no input 'c': it takes (a, b, k)",
                "a, b, c");
}

TEST(ProgramText, NamesItsOutputs) {
  EXPECT_EQ(OutputNames("x"), Names{"output"});
  EXPECT_EQ(OutputNames("x.shape, bl.top_k(v, 1)"), (Names{"output0", "output1", "output2"}));
  EXPECT_EQ(OutputNames("{'z': x, 'a': v}"), (Names{"z", "a"}));
  EXPECT_EQ(OutputNames(R"({'\xe9a': x, '\\x': v, r'\n': i})"), (Names{"éa", "\\x", "\\n"}));
}

TEST(ProgramText, RecordsJustTheInputsThatDecideShapes) {
  using Positions = std::vector<int>;
  EXPECT_EQ(Specialized("v[:n + 1], x + i[0]").value().shape_deciding, Positions{4});
  EXPECT_EQ(Specialized("bl.onnx_slice(x, i, i + 1), v if n else r").value().shape_deciding,
            (Positions{3, 4}));
  EXPECT_EQ(Specialized(
                "bl.dynamic_slice(x, i, [1, 1]), bl.dynamic_update_slice(v, i, [big.argmax()]), v[n], v[i], "
                "np.zeros(np.zeros_like(v).sum())")
                .value()
                .shape_deciding,
            Positions{});
}

TEST(ProgramText, NeedsDataOnlyWhereItDecidesAShape) {
  const Inputs types_only = {{"n", Tensor({DType::kInt64, {}}, nullptr, nullptr)}};
  EXPECT_TRUE(Specialized("n + 1", types_only).ok());
  ExpectRefusal(OutcomeOf("np.zeros(n)", types_only), "the value of input 'n' decides a shape",
                "np.zeros(n)");
}

TEST(ProgramText, LongChainsAreNotDeep) {
  std::string sum = "n";
  for (int i = 0; i < 20'000; ++i) sum += " + 1";
  EXPECT_EQ(OutcomeOf(sum), "int64[] 20002");
  EXPECT_EQ(OutcomeOf("a = i\nfor k in range(20_000): a = a.reshape(2)\na[0] = 7\ni"), "int32[2] 7 0");
}

}  // namespace
}  // namespace bitlathe::frontend
