#include "compiler/codegen/target.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/TargetParser/SubtargetFeature.h>

#include <map>
#include <memory>
#include <mutex>

#include "compiler/codegen/triple_argument.h"

namespace bitlathe {
namespace {

void RegisterBackEnds() {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
}

std::unique_ptr<llvm::MCSubtargetInfo> Describe(const llvm::Triple& triple, const std::string& cpu,
                                                const std::string& features) {
  const TripleArgument name(triple.str());
  std::string error;
  const llvm::Target* back_end = llvm::TargetRegistry::lookupTarget(name, error);
  BITLATHE_CHECK(back_end != nullptr);
  return std::unique_ptr<llvm::MCSubtargetInfo>(back_end->createMCSubtargetInfo(name, cpu, features));
}

llvm::Triple TripleFor(bool is_x86, const Host& host) {
  if (const llvm::Triple own(host.triple); own.isX86() == is_x86) return own;
  return llvm::Triple(is_x86 ? "x86_64-unknown-linux-gnu" : "aarch64-unknown-linux-gnu");
}

bool HasProcessor(const llvm::Triple& triple, const std::string& cpu) {
  return Describe(triple, "", "")->isCPUStringValid(cpu) &&
         (!triple.isX86() || Describe(triple, cpu, "")->checkFeatures("+64bit"));
}

using Features = std::map<std::string, bool>;

std::string Spelled(const Features& features) {
  std::vector<std::string> words;
  for (const auto& [name, is_on] : features) words.push_back((is_on ? "+" : "-") + name);
  return llvm::join(words, ",");
}

Target X86Target(const llvm::Triple& triple, const std::string& cpu, const Features& changes) {
  const std::string features = Spelled(changes);
  const auto processor = Describe(triple, cpu, features);
  const bool has_avx512 = processor->checkFeatures("+avx512bw,+avx512vl");
  const int bytes = has_avx512 ? 64 : processor->checkFeatures("+avx2") ? 32 : 16;
  return {.architecture = Target::Architecture::kX86,
          .triple = triple.str(),
          .cpu = cpu,
          .base_cpu = cpu,
          .features = features,
          .vectors = {.register_bytes = bytes,
                      .has_byte_lookup = processor->checkFeatures("+ssse3"),
                      .lookup_wraps = true,
                      .has_lane_shifts = has_avx512,
                      .has_byte_permutes = has_avx512 && processor->checkFeatures("+avx512vbmi")},
          .native_bytes = bytes,
          .converts_float16 = processor->checkFeatures("+f16c")};
}

// The code is Armv8.0 plus the given extensions, whatever else the processor's name implies, so it has
// no instruction whose presence cannot be checked.
Target ArmTarget(const llvm::Triple& triple, const std::string& cpu, Features extensions) {
  std::erase_if(extensions, [](const auto& extension) { return !extension.second; });
  return {.architecture = Target::Architecture::kAArch64,
          .triple = triple.str(),
          .cpu = cpu,
          .base_cpu = "generic",
          .features = Spelled(extensions),
          .converts_float16 = true,
          .has_sve = extensions.contains("sve")};
}

Target HostTarget(const Host& host) {
  const llvm::Triple triple(host.triple);
  Target target = (triple.isX86() ? X86Target(triple, host.cpu, host.features)
                                  : ArmTarget(triple, host.cpu, host.features));
  target.runs_here = true;
  return target;
}

Target NamedTarget(const llvm::Triple& triple, const std::string& cpu, const Host& host) {
  const auto processor = Describe(triple, cpu, "");
  Features extensions = ArmExtensions(0, 0);
  bool host_has_all = triple == llvm::Triple(host.triple);
  for (const llvm::SubtargetFeatureKV& feature : processor->getEnabledProcessorFeatures()) {
    if (extensions.contains(feature.Key)) extensions[feature.Key] = true;
    // What the host does not list is a hint for tuning, or an extension that ArmTarget leaves out.
    if (host.features.contains(feature.Key)) host_has_all &= host.features.at(feature.Key);
  }
  Target target = triple.isX86() ? X86Target(triple, cpu, {}) : ArmTarget(triple, cpu, extensions);
  target.runs_here = host_has_all;
  return target;
}

}  // namespace

StatusOr<Target> Target::ForCpu(const std::string& cpu, const Host& host) {
  RegisterBackEnds();
  if (cpu.empty()) return HostTarget(host);
  if (cpu == kWideHost) {
    Target target = HostTarget(host);
    target.vectors.register_bytes = 64;
    target.vectors.has_lane_shifts = true;
    return target;
  }
  const bool is_x86 = llvm::Triple(host.triple).isX86();
  for (const bool wants_x86 : {is_x86, !is_x86}) {
    if (const llvm::Triple triple = TripleFor(wants_x86, host); HasProcessor(triple, cpu))
      return NamedTarget(triple, cpu, host);
  }
  return InvalidArgument(
      "unknown CPU '{}': give LLVM's name for a 64-bit one, such as x86-64-v3 or neoverse-n1", cpu);
}

StatusOr<Target> Target::ForArchitecture(Architecture architecture, const std::string& cpu) {
  RegisterBackEnds();
  const bool is_x86 = architecture == Architecture::kX86;
  const Host host = Host::This();
  const llvm::Triple triple = TripleFor(is_x86, host);
  if (cpu.empty()) return NamedTarget(triple, is_x86 ? "x86-64-v2" : "generic", host);
  if (HasProcessor(triple, cpu)) return NamedTarget(triple, cpu, host);
  return InvalidArgument("'{}' is no CPU of {}: give LLVM's name for one, such as {}", cpu,
                         triple.getArchName().str(), is_x86 ? "x86-64-v3" : "neoverse-n1");
}

}  // namespace bitlathe
