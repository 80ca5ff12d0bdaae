// Compiled code against the interpreter, where sizes and threads change how it runs.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>

#include "runtime/native/streaming_output.h"
#include "tests/backend/harness.h"
#include "tests/random_graphs/by_definition.h"
#include "tests/random_graphs/random_graph.h"

namespace bitlathe {
namespace {

using enum DType;

TEST(Execution, RandomCoreGraphsMatchTheirDefinition) {
  const auto backend = MakeBackend();
  for (int seed = 0; seed < CaseCount(150); ++seed) {
    const RandomGraph random = MakeRandomGraph(seed);
    const std::vector<Tensor> outputs = RunCompiled(*backend, MakeJob(random.graph, random.inputs)).value();
    for (size_t i = 0; i < outputs.size(); ++i) {
      ASSERT_TRUE(SameElements(outputs[i], random.values[random.graph.outputs()[i].node])) << "seed " << seed;
    }
  }
}

TEST(Execution, AnyNumberOfThreadsGivesTheSameBits) {
  const Inputs input = {{"x", {kInt16, {1031, 1033}}}};
  for (const char* body : {
           "return x[::-1] + 1",
           "return x.T",
           "return x[:-2] + x[1:-1] * x[2:]",
           "return x.sum(), x.min(), np.bitwise_xor.reduce(x, axis=None), (x > 9).any()",
           "return x.sum(axis=0), x.sum(axis=1), x.ravel()[:-2].reshape(-1, 3).max(axis=0)",
           "return (x * 0.1).sum(), x.astype(np.float32).sum(axis=0)",
           "return x.cumsum(axis=0), x.cumsum(axis=1, dtype=np.int16), x.argmax()",
       }) {
    const Job job = MakeJob(body, input);
    for (int threads : {1, 2, 5})
      EXPECT_TRUE(RunsCorrectly(*MakeBackend({.threads = threads}), job)) << body << " " << threads;
  }
}

TEST(Execution, LongReductionsAddUpOverTheirRounds) {
  const Job job = MakeJob("return (np.broadcast_to(x, (70001, 9001)) ^ y[:, None]).sum(dtype=np.uint32)",
                          {{"x", {kUint32, {9001}}}, {"y", {kUint32, {70001}}}});
  uint32_t expected = 0;
  for (int bit = 0; bit < 32; ++bit) {
    std::array<uint32_t, 2> set{};
    for (int input : {0, 1}) {
      const Tensor& values = job.inputs[input];
      for (int64_t i = 0; i < values.shape()[0]; ++i) set[input] += values.At(i) >> bit & 1;
    }
    expected += (set[0] * (70001 - set[1]) + (9001 - set[0]) * set[1]) << bit;
  }
  for (int threads : {1, 2}) {
    EXPECT_EQ(RunCompiled(*MakeBackend({.threads = threads}), job).value()[0].At(0), expected);
  }
}

TEST(Execution, LongReductionsWithManyResultsAreSplitAcrossTheirTerms) {
  constexpr uint32_t kRows = 3'000'001;
  const Job job = MakeJob("return (y[:, None] + x).sum(axis=0, dtype=np.uint32)",
                          {{"x", {kUint32, {257}}}, {"y", {kUint32, {kRows}}}});
  uint32_t total = 0;
  for (uint32_t i = 0; i < kRows; ++i) total += job.inputs[1].At(i);
  const Tensor sums = RunCompiled(*MakeBackend({.threads = 2}), job).value()[0];
  for (int i = 0; i < 257; ++i)
    EXPECT_EQ(sums.At(i), static_cast<uint32_t>(total + kRows * job.inputs[0].At(i)));
}

TEST(Execution, WideningSumsHoldTheExtremes) {
  const auto backend = MakeBackend();
  for (DType type : {kInt8, kUint8, kInt16, kUint16, kInt32, kUint32}) {
    const Job job = MakeJob("return x.sum(axis=1)", {{"x", {type, {2, 777}}}});
    for (Bits extreme : {AllOnes(type), SignBit(type), SignBit(type) - 1}) {
      for (int i = 0; i < 2 * 777; ++i) job.inputs[0].Set(i, extreme);
      EXPECT_EQ(RunCompiled(*backend, job).value()[0].At(1),
                static_cast<Bits>(777 * IntegerValue(type, extreme)));
    }
  }
}

TEST(Execution, StreamedOutputsAreWhole) {
  const auto backend = MakeBackend();
  EXPECT_TRUE(
      RunsCorrectly(*backend, MakeJob("return x.T.astype(np.uint64)", {{"x", {kUint8, {1'100'003, 3}}}})));
  EXPECT_TRUE(RunsCorrectly(
      *backend, MakeJob("return np.pad(x, 1).astype(np.float64)", {{"x", {kUint8, {1801, 1803}}}})));
  EXPECT_TRUE(RunsCorrectly(*backend, MakeExample("raw10", {{"packed", {kUint8, {1801, 9015}}}})));
  EXPECT_TRUE(RunsCorrectly(*backend, MakeJob("return np.stack([x, x + 1, x], -1).astype(np.uint32)",
                                              {{"x", {kUint8, {2'200'001}}}})));
  EXPECT_TRUE(RunsCorrectly(*backend, MakeExample("life", {{"board", {kUint64, {1805, 1803}}}})));
}

TEST(Execution, AFailedCheckInAnyPieceNamesTheIndex) {
  const Job job = MakeJob("return table[x]", {{"x", {kInt32, {1'000'000}}}, {"table", {kUint8, {300}}}});
  std::memset(job.inputs[0].data(), 0, job.inputs[0].type().byte_size());
  job.inputs[0].Set(999'999, static_cast<Bits>(-301));
  const Status status = RunCompiled(*MakeBackend({.threads = 2}), job).status();
  EXPECT_EQ(status.code(), absl::StatusCode::kInvalidArgument);
  EXPECT_NE(status.message().find("index -301 "), std::string::npos) << status;
}

TEST(Execution, CodeForAnotherArchitectureIsNotRun) {
  const Job job = MakeJob("return x + 1", {{"x", {kUint8, {9}}}});
  const auto runs_on = [&](const std::string& cpu) {
    return RunCompiled(*MakeBackend({.cpu = cpu}), job).ok();
  };
  EXPECT_FALSE(runs_on("x86-64") && runs_on("neoverse-n1"));
  EXPECT_THROW(MakeBackend({.cpu = "pentium-9"}), std::runtime_error);
}

TEST(StreamingOutput, WritesExactlyItsBytes) {
  std::mt19937 random(1);
  std::vector<std::byte> memory(1 << 16);
  std::vector<std::byte> expected = memory;
  StreamingOutput output(300);
  for (size_t position = 3; position + 400 < memory.size();) {
    const size_t count = random() % 301;
    std::generate_n(&expected[position], count, [&] { return std::byte(random() | 1); });
    std::memcpy(output.Begin(&memory[position]), &expected[position], count);
    output.Commit(static_cast<int64_t>(count));
    position += count + (random() % 3 == 0 ? random() % 70 : 0);
  }
  output.Finish();
  EXPECT_TRUE(memory == expected);
}

}  // namespace
}  // namespace bitlathe
