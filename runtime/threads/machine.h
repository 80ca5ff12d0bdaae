// How much of the machine this process may use.
#pragma once

#include <cstdint>
#include <filesystem>

namespace bitlathe {

struct Machine {
  int cpus;
  int64_t memory_bytes;
};

// The host's memory, and the cores that this process may run on.
Machine Host();

// Lowers `machine` to the tightest limits of this process's control groups, of version 1 or 2. `root` holds
// proc/ and sys/.
Machine WithinControlGroups(Machine machine, const std::filesystem::path& root = "/");

}  // namespace bitlathe
