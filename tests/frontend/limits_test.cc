// The limits that an operator may move. Each program fits the defaults, and crosses one lowered limit.
#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>

#include "bitlathe/v1/graph.pb.h"
#include "proto/parsed_size.h"
#include "tests/frontend/harness.h"

namespace bitlathe::frontend {
namespace {

using testing::HasSubstr;

Status Specialized(const StatusOr<std::shared_ptr<const Program>>& program, const Inputs& inputs) {
  return program.ok() ? (*program)->Specialize(inputs).status() : program.status();
}

void ExpectPast(const Status& status, const std::string& flag) {
  EXPECT_TRUE(absl::IsResourceExhausted(status)) << status;
  EXPECT_THAT(std::string(status.message()), HasSubstr(flag));
}

void ExpectTextPast(const ProgramLimits& limits, const std::string& flag,
                    std::initializer_list<std::string> bodies) {
  for (const std::string& body : bodies) {
    SCOPED_TRACE(body.substr(0, 100));
    const std::string text = FileWith(body);
    EXPECT_EQ(Specialized(ParseProgramText(text, "a.py", ""), StandardInputs()), OkStatus());
    ExpectPast(Specialized(ParseProgramText(text, "a.py", "", limits), StandardInputs()), flag);
  }
}

void ExpectGraphPast(const ProgramLimits& limits, const std::string& flag, const std::string& nodes) {
  v1::Graph graph;
  ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(nodes + " outputs { node: 'y' }", &graph));
  EXPECT_EQ(Specialized(ReadGraphMessage(graph), {}), OkStatus());
  ExpectPast(Specialized(ReadGraphMessage(graph, limits), {}), flag);
}

std::string Times(int count, std::string_view text) {
  std::string all;
  for (int i = 0; i < count; ++i) all += text;
  return all;
}

TEST(Limits, Bytes) {
  const std::string flag = "1000 bytes (--max-program-bytes)";
  ExpectTextPast({.max_bytes = 1000}, flag, {"x  #" + Times(1000, "-")});
  ExpectGraphPast({.max_bytes = 1000}, flag,
                  "nodes { names: 'y' constant { dtype: DATA_TYPE_UINT8 shape: 1000 data: '" +
                      Times(1000, "a") + "' } }");
}

TEST(Limits, Nodes) {
  ExpectTextPast(
      {.max_nodes = 100}, "100 nodes (--max-nodes)",
      {"for k in range(100): x = ~x\nx", "[x] * 100", "np.diff(big, 50)", "np.split(big, 100)[0]"});
  ExpectGraphPast({.max_nodes = 1}, "(--max-nodes)", "nodes { names: 'y' literal {} }");
  ExpectGraphPast({.max_nodes = 4}, "(--max-nodes)", "nodes { names: 'y' arange { stop { real: 9 } } }");
}

TEST(Limits, Steps) {
  ExpectTextPast({.max_steps = 1000}, "1000 steps to unroll (--max-steps)",
                 {
                     "for k in range(1000): pass\nx",
                     "np.tile(x, ([1] * 1000)[:2])",
                     "np.repeat(np.zeros(600), [1] * 600)",  // While an argument is read.
                     "for k in range(20): " + Times(100, "a = ") + "1\nx",
                     "for k in range(30): import typing" + Times(40, ".a") + " as t\nx",
                     "a = np.concatenate([np.arange(1)] * 100)\nfor k in range(20): int(a.sum())\nx",
                 });
  ExpectTextPast({.max_steps = 1000}, "1000 tokens (--max-steps)",
                 {"x if True else [" + Times(500, "0,") + "]"});
  ExpectGraphPast({.max_steps = 1000}, "1000 items (--max-steps)",
                  "nodes { names: 'y' literal { " + Times(1000, "integers: 1 ") + "} }");
}

TEST(Limits, FoldedBytes) {
  const std::string flag = "100000 bytes of values before it runs (--max-folded-bytes)";
  ExpectTextPast({.max_folded_bytes = 100'000}, flag,
                 {
                     "np.zeros(np.arange(20000).min())",
                     "for k in range(100): int(np.arange(200 + k).sum())\nx",
                     "int(bl.top_k(np.arange(2000), 1)[0][0])",
                     "for k in range(200): np.finfo(float)\nx",
                     "a = np.zeros((1,) * 16)\nfor k in range(100): a.T\nx",
                     "a = np.zeros((1,) * 16)\nfor k in range(100): a.shape\nx",
                 });
  ExpectGraphPast({.max_folded_bytes = 100'000}, flag, R"(
      nodes { names: 'a' arange { stop { integer: 20000 } } }
      nodes { names: 'b' reduce { op: REDUCE_OP_MIN x: 'a' } }
      nodes { names: 'y' arange { stop { node: 'b' } } })");
}

TEST(Limits, TheLargestCanBeSet) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  const auto program = ParseProgramText(FileWith("len([0] * 3) + int(np.arange(3).sum())"), "a.py", "",
                                        {kMost, kMost, kMost, kMost});
  EXPECT_EQ(Outcome(program), "int64[] 6");
}

TEST(Limits, FixedOnesAreMistakes) {
  ExpectRefusal(OutcomeOf(Times(5000, "1")), "number is past the limit of 4096 bytes", "digits");
  ExpectRefusal(OutcomeOf("from a" + Times(50, ".a") + " import b\nx"), "module's name is past the limit",
                "import");
  EXPECT_TRUE(absl::IsInvalidArgument(ParseProgramText(FileWith("x"), Times(5000, "a"), "").status()));
}

TEST(Limits, AProgramReportsItsTreeAndNotOnlyItsText) {
  const std::string text = FileWith("[" + Times(1000, "0,") + "]");
  EXPECT_GT(ParseProgramText(text, "a.py", "").value()->memory_bytes(), 30 * text.size());
}

TEST(ParsingOverhead, CoversWhatProtobufAllocates) {
  for (const std::string& text :
       {Times(1000, "nodes {} "), Times(1000, "nodes { names: 'a' binary { x {} y {} } } "),
        "nodes { literal { " + Times(1025, "integers: 1 ") + "} }"}) {
    v1::Graph graph;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &graph));
    const int64_t overhead =
        ParsingOverhead(graph.SerializeAsString(), *v1::Graph::descriptor(), 1 << 30).value();
    EXPECT_GE(overhead, graph.SpaceUsedLong());
    EXPECT_LE(overhead, 8 * graph.SpaceUsedLong());
  }
}

TEST(ParsingOverhead, StopsAtTheLimitAndAtDamage) {
  const std::string nodes = Times(1000, {"\x12\x00", 2});
  EXPECT_THAT(ParsingOverhead(nodes, *v1::Graph::descriptor(), 1000), testing::Optional(1024));
  for (const std::string_view damage : {"\x12\x05", "\x13\x14", "\x08"})
    EXPECT_EQ(ParsingOverhead(nodes + std::string(damage), *v1::Graph::descriptor(), 1 << 30), std::nullopt);
}

}  // namespace
}  // namespace bitlathe::frontend
