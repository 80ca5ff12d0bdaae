// What the processor that runs this process can execute.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace bitlathe {

struct Host {
  std::string triple;
  std::string cpu;  // LLVM's name for it. A virtual machine may hide features that the name implies.
  std::map<std::string, bool> features;  // By LLVM's names.

  static Host This();
};

// The extensions of Armv8.0 that kernels may use, and whether Linux reports each in these two words,
// AT_HWCAP and AT_HWCAP2. LLVM's own report leaves out what is absent, and much that is present.
std::map<std::string, bool> ArmExtensions(uint64_t hwcap, uint64_t hwcap2);

}  // namespace bitlathe
