#include "compiler/codegen/target.h"

#include <gtest/gtest.h>

namespace bitlathe {
namespace {

// AT_HWCAP and AT_HWCAP2, as <asm/hwcap.h> has them on Arm.
constexpr uint64_t kHalfFloats = 1 << 10;
constexpr uint64_t kSha3 = 1 << 17;
constexpr uint64_t kDotProducts = 1 << 20;
constexpr uint64_t kSve = 1 << 22;
constexpr uint64_t kSve2 = 1 << 1;
constexpr uint64_t kInt8Matrices = 1 << 13;

Host ArmHost(const std::string& cpu, uint64_t hwcap, uint64_t hwcap2) {
  return {"aarch64-unknown-linux-gnu", cpu, ArmExtensions(hwcap, hwcap2)};
}

bool RunsOn(const Host& host, const std::string& cpu) { return Target::ForCpu(cpu, host).value().runs_here; }

TEST(TargetTest, AnArmHostThatHidesSveGetsNone) {
  const Host host = ArmHost("neoverse-v2", kHalfFloats | kDotProducts, kSve2 | kInt8Matrices);
  const Target target = Target::ForCpu("", host).value();
  EXPECT_TRUE(target.runs_here);
  EXPECT_EQ(target.base_cpu, "generic");
  EXPECT_EQ(target.features, "+dotprod,+fullfp16,+i8mm");
  EXPECT_FALSE(RunsOn(host, "neoverse-v2"));
  EXPECT_TRUE(RunsOn(host, "neoverse-n1"));
}

TEST(TargetTest, AnArmHostThatShowsSveGetsIt) {
  const Host host = ArmHost("neoverse-v2", kHalfFloats | kSha3 | kDotProducts | kSve, kSve2 | kInt8Matrices);
  EXPECT_EQ(Target::ForCpu("", host).value().features, "+dotprod,+fullfp16,+i8mm,+sha3,+sve,+sve2");
  EXPECT_TRUE(RunsOn(host, "neoverse-v2"));
}

TEST(TargetTest, AProcessorBeyondTheHostDoesNotRun) {
  const Host arm = ArmHost("cortex-a72", 0, 0);
  EXPECT_TRUE(RunsOn(arm, "generic"));
  EXPECT_FALSE(RunsOn(arm, "neoverse-n1"));
  EXPECT_FALSE(RunsOn(arm, "x86-64-v2"));

  const Host x86{"x86_64-pc-linux-gnu", "skylake-avx512", {{"avx2", true}, {"avx512f", false}}};
  EXPECT_EQ(Target::ForCpu("", x86).value().vectors.register_bytes, 32);
  EXPECT_TRUE(RunsOn(x86, "x86-64-v3"));
  EXPECT_FALSE(RunsOn(x86, "x86-64-v4"));
  EXPECT_FALSE(RunsOn(x86, "neoverse-n1"));
}

TEST(TargetTest, TheWideHostKeepsItsOwnInstructions) {
  const Target host = Target::ForCpu("").value();
  const Target wide = Target::ForCpu(std::string(kWideHost)).value();
  EXPECT_EQ(wide.vectors.register_bytes, 64);
  EXPECT_EQ(wide.native_bytes, host.native_bytes);
  EXPECT_EQ(wide.features, host.features);
}

}  // namespace
}  // namespace bitlathe
