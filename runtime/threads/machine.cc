#include "runtime/threads/machine.h"

#include <absl/strings/str_split.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace bitlathe {
namespace {

namespace fs = std::filesystem;

// A missing file reads as 0, and so does "max". Version 1 says -1 for no limit.
void ApplyLimitsOf(const fs::path& group, Machine& machine) {
  for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
    int64_t bytes = 0;
    std::ifstream(group / file) >> bytes;
    if (bytes > 0) machine.memory_bytes = std::min(machine.memory_bytes, bytes);
  }
  int64_t quota = 0;
  int64_t period = 0;
  std::ifstream(group / "cpu.max") >> quota >> period;
  std::ifstream(group / "cpu.cfs_quota_us") >> quota;
  std::ifstream(group / "cpu.cfs_period_us") >> period;
  if (quota > 0 && period > 0) {
    machine.cpus = static_cast<int>(std::min<int64_t>(machine.cpus, (quota + period - 1) / period));
  }
}

}  // namespace

Machine Host() {
  cpu_set_t allowed;
  const bool is_known = sched_getaffinity(0, sizeof allowed, &allowed) == 0;
  return {is_known ? CPU_COUNT(&allowed) : static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN)),
          sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)};
}

Machine WithinControlGroups(Machine machine, const fs::path& root) {
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // ID:CONTROLLERS:PATH, where version 2 names no controller.
    const std::vector<std::string> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() != 3) continue;
    // Any ancestor may set a limit, and a container may see its own group at the top.
    fs::path group = root / "sys/fs/cgroup" / fields[1];
    ApplyLimitsOf(group, machine);
    for (const fs::path& step : fs::path(fields[2]).relative_path()) ApplyLimitsOf(group /= step, machine);
  }
  return machine;
}

}  // namespace bitlathe
