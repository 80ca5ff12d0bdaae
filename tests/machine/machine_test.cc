#include "runtime/threads/machine.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>
#include <map>
#include <string>
#include <utility>

namespace bitlathe {
namespace {

namespace fs = std::filesystem;
using Limits = std::pair<int, int64_t>;

// For a host with 16 cores and 8,000 bytes.
Limits LimitsUnder(const std::string& memberships, std::map<std::string, std::string> files) {
  const fs::path root = fs::path(testing::TempDir()) / ("machine-" + std::to_string(getpid()));
  files["../../../proc/self/cgroup"] = memberships;
  for (const auto& [name, content] : files) {
    const fs::path path = (root / "sys/fs/cgroup" / name).lexically_normal();
    fs::create_directories(path.parent_path());
    std::ofstream(path) << content << '\n';
  }
  const Machine machine = WithinControlGroups({16, 8000}, root);
  fs::remove_all(root);
  return {machine.cpus, machine.memory_bytes};
}

TEST(Machine, AContainerSeesItsOwnGroupAtTheTop) {
  EXPECT_EQ(LimitsUnder("0::/", {{"memory.max", "512"}, {"cpu.max", "150000 100000"}}), Limits(2, 512));
  EXPECT_EQ(LimitsUnder("5:memory:/docker/a:b\n3:cpu,cpuacct:/docker/a:b",
                        {{"memory/memory.limit_in_bytes", "700"},
                         {"cpu,cpuacct/cpu.cfs_quota_us", "10000"},
                         {"cpu,cpuacct/cpu.cfs_period_us", "100000"}}),
            Limits(1, 700));
}

TEST(Machine, TheTightestAncestorWins) {
  EXPECT_EQ(LimitsUnder("0::/pod/box", {{"pod/memory.max", "300"},
                                        {"pod/cpu.max", "800000 100000"},
                                        {"pod/box/memory.max", "900"},
                                        {"pod/box/cpu.max", "300000 100000"},
                                        {"other/memory.max", "1"}}),
            Limits(3, 300));
}

TEST(Machine, WithoutLimitsItIsTheHost) {
  EXPECT_EQ(LimitsUnder("0::/a", {{"a/memory.max", "max"}, {"a/cpu.max", "max 100000"}}), Limits(16, 8000));
  EXPECT_EQ(LimitsUnder("2:memory:/\n1:cpu:/", {{"memory/memory.limit_in_bytes", "9223372036854771712"},
                                                {"cpu/cpu.cfs_quota_us", "-1"},
                                                {"cpu/cpu.cfs_period_us", "100000"}}),
            Limits(16, 8000));
}

}  // namespace
}  // namespace bitlathe
