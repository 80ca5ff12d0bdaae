#include "compiler/codegen/host.h"

#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/Triple.h>
#include <sys/auxv.h>

namespace bitlathe {

Host Host::This() {
  Host host{llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str()};
  if (llvm::Triple(host.triple).isAArch64()) {
    host.features = ArmExtensions(getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
  } else {
    for (const auto& [name, is_present] : llvm::sys::getHostCPUFeatures())
      host.features[name.str()] = is_present;
  }
  return host;
}

// The bits are those of Linux's <asm/hwcap.h>, which only an Arm machine has.
std::map<std::string, bool> ArmExtensions(uint64_t hwcap, uint64_t hwcap2) {
  const auto bit = [](uint64_t word, int position) { return (word >> position & 1) != 0; };
  const bool has_sve = bit(hwcap, 22);
  return {{"fullfp16", bit(hwcap, 10)}, {"sha3", bit(hwcap, 17)}, {"dotprod", bit(hwcap, 20)},
          {"i8mm", bit(hwcap2, 13)},    {"sve", has_sve},         {"sve2", has_sve && bit(hwcap2, 1)}};
}

}  // namespace bitlathe
