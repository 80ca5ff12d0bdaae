// Plans that are too long to stand in cases/, and the instructions that kernels use.
#include <gtest/gtest.h>

#include <set>

#include "tests/backend/harness.h"

namespace bitlathe {
namespace {

using enum DType;

class FusionTest : public testing::Test {
 protected:
  Job Checked(const std::string& body, const Inputs& inputs) {
    Job job = MakeJob(body, inputs);
    EXPECT_TRUE(RunsCorrectly(*backend_, job)) << body;
    return job;
  }

  bool Lists(const Job& job, NativeBackend::Listing listing, const std::string& text) {
    return for_avx2_->Explain(*job.plan, listing).value().find(text) != std::string::npos;
  }
  bool Says(const Job& job, const std::string& text) {
    return Lists(job, NativeBackend::Listing::kLoops, text);
  }
  bool Uses(const Job& job, const std::string& text) {
    return Lists(job, NativeBackend::Listing::kAssembly, text);
  }

  std::unique_ptr<NativeBackend> backend_ = MakeBackend();
  std::unique_ptr<NativeBackend> for_avx2_ = MakeBackend({.cpu = "x86-64-v3"});
};

TEST_F(FusionTest, ChainedStencilsStayLinear) {
  const Job job =
      Checked("for _ in range(40):\n    x = (x[:-2] ^ (x[1:-1] >> 1)) + (x[2:] & x[1:-1])\nreturn x",
              {{"x", {kUint32, {500}}}});
  EXPECT_TRUE(Says(job, "read several times"));
  for (const Plan::KeyedKernel& kernel : job.plan->kernels) EXPECT_LT(kernel.kernel.exprs.size(), 100);
}

TEST_F(FusionTest, WorkThatFeedsSeveralKernelsIsDoneOnce) {
  const Job job = Checked(
      "for _ in range(10):\n"
      "    n = sum(x[i : len(x) - 12 + i] for i in range(13))\n"
      "    x = ((n == 3) | ((x[6:-6] == 1) & (n == 4))).astype(np.uint8)\n"
      "return x",
      {{"x", {kUint8, {500}}}});
  for (const Plan::KeyedKernel& kernel : job.plan->kernels) EXPECT_LT(kernel.kernel.exprs.size(), 50);
}

TEST_F(FusionTest, ManyOverlappingAssignmentsAreWrittenInOrder) {
  const Job job = Checked(
      "out = x.copy()\nfor i in range(300):\n    out[i % 97, i % 7 : 60 + i % 7] = x[i % 89, 59::-1] + "
      "1\nreturn out",
      {{"x", {kUint8, {100, 100}}}});
  EXPECT_EQ(job.plan->steps.size(), 301);
  EXPECT_EQ(CountTemporaries(*job.plan), 0);
}

TEST_F(FusionTest, ALongChainIsCutAtSeams) {
  const Job job =
      Checked("for i in range(700):\n    x = (x ^ (x >> 3)) + 77\nreturn x", {{"x", {kUint32, {100}}}});
  EXPECT_TRUE(Says(job, "too large to compile quickly"));
  for (const Plan::KeyedKernel& kernel : job.plan->kernels) EXPECT_LT(kernel.kernel.exprs.size(), 600);
}

TEST_F(FusionTest, AStaircaseOfIndicesIsStored) {
  const Job job = Checked("return x.T.reshape(1001, 1000).T", {{"x", {kUint8, {1001, 1000}}}});
  EXPECT_TRUE(Says(job, "index arithmetic"));
  EXPECT_LT(job.plan->steps.size(), 4);
}

TEST_F(FusionTest, ManyPiecesShareAKernel) {
  const Job job = Checked("return np.concatenate([x[i * 7 : i * 7 + 100 + i] + 1 for i in range(300)])",
                          {{"x", {kUint8, {4000}}}});
  EXPECT_EQ(job.plan->kernels.size(), 1);
}

TEST_F(FusionTest, PiecesThatDifferInLiteralsShareAKernel) {
  for (const std::string work :
       {"^ (i + 1)", "* (i + 0.5)", "// (2 * i + 3)", ".astype(np.float16) - (i + 1)"}) {
    const Job job =
        Checked("return np.concatenate([x[i * 7 : i * 7 + 100 + i] " + work + " for i in range(50)])",
                {{"x", {kInt16, {4000}}}});
    EXPECT_EQ(job.plan->kernels.size(), 1) << work;
  }
}

TEST_F(FusionTest, WindowsShareAKernelWhateverTheirSizes) {
  std::set<std::string> keys;
  for (int64_t n : {200, 201, 333, 1000}) {
    const Job job = Checked("return bl.dynamic_slice(x, [i, j], [70, len(x) // 2]) + 1",
                            {{"x", {kUint8, {n, n + 9}}}, {"i", {kInt8, {}}}, {"j", {kInt64, {}}}});
    keys.insert(job.plan->kernels.at(0).key);
  }
  EXPECT_LE(keys.size(), 2);  // A start that cannot leave its axis needs no clamp.
}

TEST_F(FusionTest, ATransposeIsTiled) {
  const Job job = Checked("return x.T", {{"x", {kUint16, {601, 77}}}});
  EXPECT_TRUE(Says(job, "tiles of 16"));
  EXPECT_FALSE(Says(job, "held back"));
}

TEST_F(FusionTest, ASmallTableIsAShuffle) {
  EXPECT_TRUE(Uses(Checked("return table[x >> 4]", {{"x", {kUint8, {999}}}, {"table", {kFloat32, {16}}}}),
                   "vpshufb"));
}

TEST_F(FusionTest, ReassembledBytesNeedNoShift) {
  const Job job = Checked("b = x.astype(np.uint32)\nreturn (b[0::3] << 16) + (b[1::3] << 8) | b[2::3]",
                          {{"x", {kUint8, {3003}}}});
  EXPECT_FALSE(Uses(job, "vpslld"));
}

TEST_F(FusionTest, ByteSumsAndMasksUseTheirInstructions) {
  EXPECT_TRUE(Uses(Checked("return np.bitwise_count(x).sum()", {{"x", {kUint8, {999}}}}), "vpsadbw"));
  EXPECT_TRUE(Uses(Checked("return np.packbits(x > 0)", {{"x", {kInt8, {4096}}}}), "vpmovmskb"));
}

}  // namespace
}  // namespace bitlathe
