// Where NumPy has no answer to compare with: the `bl` operations, bfloat16 and the order of float sums.
#include <gtest/gtest.h>

#include <bit>
#include <random>
#include <span>

#include "tests/frontend/harness.h"

namespace bitlathe::frontend {
namespace {

TEST(BeyondNumPy, WindowsSlideAndNeverShrink) {
  EXPECT_EQ(OutcomeOf("[bl.dynamic_slice(v, [s], [3], [2]) for s in (-5, n, 4, 2**70)]"),
            "int16[2] 3 4; int16[2] 4 5; int16[2] -1 -9; int16[2] -1 -9");
  EXPECT_EQ(OutcomeOf("[bl.dynamic_slice(v, [v[1].astype(t)], [1]) for t in ('i8', 'u8', 'u1')]"),
            "int16[1] 3; int16[1] -9; int16[1] -9");
  EXPECT_EQ(OutcomeOf("bl.dynamic_update_slice(x, [[1, 2]], [9, -n])"), "uint8[2, 3] 0 50 100 1 2 250");
}

TEST(BeyondNumPy, BitCountsUseTheRawBits) {
  EXPECT_EQ(OutcomeOf("a = np.int8([0, -128, 6])\nbl.count_ones(a), bl.leading_zeros(a), "
                      "bl.trailing_zeros(a), bl.find_first_set(a), bl.reverse_bits(a)"),
            "uint32[3] 0 1 2; uint32[3] 8 0 5; uint32[3] 8 7 1; uint32[3] 0 8 2; int8[3] 0 1 96");
}

TEST(BeyondNumPy, TopKBreaksTiesByPosition) {
  EXPECT_EQ(OutcomeOf("bl.top_k(v, 3, largest=False)"), "int16[3] -9 -1 -1; int64[3] 5 1 3");
  EXPECT_EQ(OutcomeOf("bl.top_k(x, 1, axis=0), bl.top_k(v, 0)"),
            "uint8[1, 3] 150 200 250; int64[1, 3] 1 1 1; int16[0]; int64[0]");
}

TEST(BeyondNumPy, Bfloat16PromotesAsFloat16Does) {
  EXPECT_EQ(
      OutcomeOf(
          "b = r[0].astype(bl.bfloat16)\nb + 256, b + x[0, 1], b + v[0], b + np.float16(1), b.view('u2')"),
      "bfloat16[] 258; bfloat16[] 51.5; float32[] 4.5; float32[] 2.5; uint16[] 16320");
}

TEST(BeyondNumPy, HugeBroadcastsTakeNoMemory) {
  const auto program = ParseProgramText(
      FileWith("np.pad(np.tile(np.arange(2**40), 9), 2**50, 'wrap') + np.ones(1)"), "test.py", "");
  const Graph graph = program.value()->Specialize(StandardInputs()).value().graph;
  EXPECT_EQ(graph[graph.outputs()[0].node].shape(), Shape{9 * (int64_t{1} << 40) + (int64_t{1} << 51)});
}

using Floats = std::vector<float>;

float InSequence(std::span<const float> terms) {
  float sum = 0;
  for (const float term : terms) sum += term;
  return sum;
}

// One lane, as the manual describes it.
float LaneSum(std::span<const float> rows) {
  if (rows.size() <= 32) return InSequence(rows);
  Floats runs;
  for (; rows.size() >= 32; rows = rows.subspan(32)) runs.push_back(InSequence(rows.first(32)));
  return LaneSum(runs) + InSequence(rows);
}

float DocumentedSum(std::span<const float> terms) {
  if (terms.size() <= 32) return InSequence(terms);
  const size_t whole = terms.size() / 32 * 32;
  Floats lanes;
  for (size_t lane = 0; lane < 32; ++lane) {
    Floats rows;
    for (size_t i = lane; i < whole; i += 32) rows.push_back(terms[i]);
    lanes.push_back(LaneSum(rows));
  }
  return InSequence(lanes) + InSequence(terms.subspan(whole));
}

TEST(BeyondNumPy, FloatSumHasTheDocumentedOrderAlongAnyAxis) {
  std::mt19937 random(1);
  for (const int64_t count : {0, 1, 32, 33, 64, 1023, 1024, 1057, 32768, 35001}) {
    Floats terms(count);
    for (float& term : terms) term = std::uniform_real_distribution<float>(-1000, 1000)(random);
    const Inputs inputs = {
        {"a", Tensor({DType::kFloat32, {count}}, reinterpret_cast<std::byte*>(terms.data()), nullptr)}};
    const auto program =
        ParseProgramText(FileWith("a.sum(), np.stack([a, a], 1).sum(0)", inputs), "test.py", "");
    const std::vector<Tensor> sums = Execute(*program.value(), inputs).value();
    for (const Tensor& sum : sums)
      EXPECT_EQ(sum.At(0), std::bit_cast<uint32_t>(DocumentedSum(terms))) << count;
  }
}

}  // namespace
}  // namespace bitlathe::frontend
