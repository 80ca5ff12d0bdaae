// What the examples compile to.
#include <gtest/gtest.h>

#include <regex>
#include <set>

#include "tests/backend/harness.h"

namespace bitlathe {
namespace {

using enum DType;

struct Workload {
  std::string name;
  Inputs (*inputs)(int64_t n);
};

const Workload kWorkloads[] = {
    {"binarize", [](int64_t n) -> Inputs { return {{"embeddings", {kFloat32, {n, 768}}}}; }},
    {"cloud_mask",
     [](int64_t n) -> Inputs { return {{"band", {kUint16, {n, n}}}, {"qa", {kUint16, {n, n}}}}; }},
    {"crop_flip", [](int64_t n) -> Inputs { return {{"image", {kUint8, {n + 16, n + 16, 3}}}}; }},
    {"genotypes", [](int64_t n) -> Inputs { return {{"bed", {kUint8, {n, n}}}}; }},
    {"gptq_int4",
     [](int64_t n) -> Inputs {
       return {{"words", {kInt32, {n, n}}}, {"zero", {kInt32, {n}}}, {"scale", {kFloat32, {n}}}};
     }},
    {"hamming",
     [](int64_t n) -> Inputs { return {{"codes", {kUint8, {n, 128}}}, {"query", {kUint8, {128}}}}; }},
    {"life", [](int64_t n) -> Inputs { return {{"board", {kUint64, {n + 2, n + 2}}}}; }},
    {"morton", [](int64_t n) -> Inputs { return {{"points", {kUint16, {n, 2}}}}; }},
    {"pcm24", [](int64_t n) -> Inputs { return {{"data", {kUint8, {6 * n}}}}; }},
    {"q4_0", [](int64_t n) -> Inputs { return {{"blocks", {kUint8, {n, 18}}}}; }},
    {"raw10", [](int64_t n) -> Inputs { return {{"packed", {kUint8, {n, 5 * n}}}}; }},
    {"raw12_bayer", [](int64_t n) -> Inputs { return {{"packed", {kUint8, {2 * n, 3 * n}}}}; }},
    {"space_to_depth", [](int64_t n) -> Inputs { return {{"x", {kFloat32, {1, 3, 2 * n, 2 * n}}}}; }},
    {"splitmix64", [](int64_t n) -> Inputs { return {{"keys", {kUint64, {n}}}}; }},
};

void PrintTo(const Workload& workload, std::ostream* out) { *out << workload.name; }

class WorkloadTest : public testing::TestWithParam<Workload> {
 protected:
  static Job AtSize(int64_t n) { return MakeExample(GetParam().name, GetParam().inputs(n)); }

  static std::string Listing(const std::string& cpu, NativeBackend::Listing listing) {
    return MakeBackend({.cpu = cpu})->Explain(*AtSize(134).plan, listing).value();
  }
};

TEST_P(WorkloadTest, IsOneKernelWithNoTemporary) {
  const Job job = AtSize(134);
  EXPECT_EQ(job.plan->kernels.size(), 1);
  EXPECT_EQ(CountTemporaries(*job.plan), 0);
}

TEST_P(WorkloadTest, SharesItsKernelBetweenSizes) {
  std::set<std::string> keys;
  for (int64_t n : {64, 65, 66, 67, 96, 127, 128, 129, 255, 256, 300}) {
    const Job job = AtSize(n);
    for (const Plan::KeyedKernel& kernel : job.plan->kernels) keys.insert(kernel.key);
  }
  EXPECT_EQ(keys.size(), 1);
}

TEST_P(WorkloadTest, HasAFastPathAndNoDivision) {
  EXPECT_EQ(Listing("x86-64-v3", NativeBackend::Listing::kLoops).find("held back"), std::string::npos);
  EXPECT_FALSE(
      std::regex_search(Listing("x86-64-v3", NativeBackend::Listing::kLlvm), std::regex(" [su](div|rem) ")));
}

TEST_P(WorkloadTest, FillsTheRegistersOfEachTarget) {
  const std::pair<std::string, std::regex> targets[] = {
      {"x86-64-v2", std::regex("%xmm")},
      {"x86-64-v3", std::regex("%ymm")},
      {"x86-64-v4", std::regex("%zmm")},
      {"neoverse-n1", std::regex(R"(v\d+\.(16b|8h|4s|2d)|\sq\d+,)")},
  };
  for (const auto& [cpu, full_register] : targets) {
    const std::string assembly = Listing(cpu, NativeBackend::Listing::kAssembly);
    const size_t begin = assembly.find("Inner Loop Header");
    ASSERT_NE(begin, std::string::npos) << cpu;
    const std::string inner_loop = assembly.substr(begin, assembly.find(".end", begin) - begin);
    EXPECT_TRUE(std::regex_search(inner_loop, full_register)) << cpu << "\n" << inner_loop;
  }
}

INSTANTIATE_TEST_SUITE_P(, WorkloadTest, testing::ValuesIn(kWorkloads),
                         [](const auto& test) { return test.param.name; });

}  // namespace
}  // namespace bitlathe
