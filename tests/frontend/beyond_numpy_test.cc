// Where NumPy has no answer to compare with: the `bl` operations and bfloat16.
#include <gtest/gtest.h>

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

}  // namespace
}  // namespace bitlathe::frontend
