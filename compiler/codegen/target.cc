#include "compiler/codegen/target.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/Host.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <algorithm>
#include <memory>
#include <mutex>

#include "compiler/codegen/triple_argument.h"

namespace bitlathe {
namespace {

void RegisterBackEnds() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

std::unique_ptr<llvm::MCSubtargetInfo> Describe(const llvm::Triple& triple, const std::string& cpu,
                                                const std::string& features) {
  const TripleArgument name(triple.str());
  std::string error;
  const llvm::Target* back_end = llvm::TargetRegistry::lookupTarget(name, error);
  BITLATHE_CHECK(back_end != nullptr);
  return std::unique_ptr<llvm::MCSubtargetInfo>(back_end->createMCSubtargetInfo(name, cpu, features));
}

// Sorted, since the text is part of the disk cache's key.
std::string HostFeatures() {
  std::vector<std::string> features;
  for (const auto& [name, enabled] : llvm::sys::getHostCPUFeatures())
    features.push_back((enabled ? "+" : "-") + name.str());
  std::ranges::sort(features);
  return llvm::join(features, ",");
}

bool HostHasAllOf(const llvm::MCSubtargetInfo& processor) {
  const llvm::StringMap<bool> host = llvm::sys::getHostCPUFeatures();
  return std::ranges::none_of(processor.getEnabledProcessorFeatures(),
                              [&](const llvm::SubtargetFeatureKV& feature) {
                                const auto known = host.find(feature.Key);
                                return known != host.end() && !known->second;
                              });
}

Target MakeTarget(const llvm::Triple& triple, const std::string& cpu, const std::string& features,
                  const llvm::MCSubtargetInfo& processor) {
  Target target{.architecture = Target::Architecture::kAArch64,
                .triple = triple.str(),
                .cpu = cpu,
                .features = features};
  target.converts_float16 = true;
  if (triple.isX86()) {
    const bool has_avx512 = processor.checkFeatures("+avx512bw,+avx512vl");
    target.architecture = Target::Architecture::kX86;
    target.converts_float16 = processor.checkFeatures("+f16c");
    target.vectors = {.register_bytes = processor.checkFeatures("+avx2") ? 32 : 16,
                      .has_byte_lookup = processor.checkFeatures("+ssse3"),
                      .has_lane_shifts = has_avx512};
    if (has_avx512) target.vectors.register_bytes = 64;
  }
  return target;
}

}  // namespace

StatusOr<Target> Target::ForCpu(const std::string& cpu) {
  static std::once_flag registered;
  std::call_once(registered, RegisterBackEnds);

  const llvm::Triple host(llvm::sys::getProcessTriple());
  if (cpu.empty()) {
    const std::string name = llvm::sys::getHostCPUName().str();
    const std::string features = HostFeatures();
    Target target = MakeTarget(host, name, features, *Describe(host, name, features));
    target.runs_here = true;
    return target;
  }
  for (const llvm::Triple& triple :
       {host, llvm::Triple(host.isX86() ? "aarch64-linux-gnu" : "x86_64-linux-gnu")}) {
    if (!Describe(triple, "", "")->isCPUStringValid(cpu)) continue;
    const auto processor = Describe(triple, cpu, "");
    if (triple.isX86() && !processor->checkFeatures("+64bit")) continue;
    Target target = MakeTarget(triple, cpu, "", *processor);
    target.runs_here = triple == host && HostHasAllOf(*processor);
    return target;
  }
  return InvalidArgument(
      "unknown CPU '{}': give LLVM's name for a 64-bit one, such as x86-64-v3 or neoverse-n1", cpu);
}

}  // namespace bitlathe
