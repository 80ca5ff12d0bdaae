#include "compiler/codegen/code_generator.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include <array>

#include "compiler/codegen/kernel_emitter.h"
#include "compiler/codegen/source_digest.h"
#include "compiler/codegen/triple_argument.h"
#include "compiler/vectorize/vectorize.h"

namespace bitlathe {
namespace {

// The IR arrives with its induction variables chosen and its invariants hoisted, so these passes of
// the code generator only cost time. LLVM offers no switch for them but its command line.
void DisableRedundantPasses() {
  constexpr std::array kArguments = {"bitlathe", "-disable-lsr"};
  llvm::cl::ParseCommandLineOptions(kArguments.size(), kArguments.data());
}

}  // namespace

CodeGenerator::CodeGenerator(Target target) : target_(std::move(target)) {
  static std::once_flag configured;
  std::call_once(configured, DisableRedundantPasses);
}

CodeGenerator::~CodeGenerator() = default;

std::unique_ptr<llvm::TargetMachine> CodeGenerator::TakeMachine() {
  if (const std::scoped_lock lock(mutex_); !idle_machines_.empty()) {
    std::unique_ptr<llvm::TargetMachine> machine = std::move(idle_machines_.back());
    idle_machines_.pop_back();
    return machine;
  }
  const TripleArgument triple(target_.triple);
  std::string error;
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(
      llvm::TargetRegistry::lookupTarget(triple, error)
          ->createTargetMachine(triple, target_.base_cpu, target_.features, options, llvm::Reloc::PIC_,
                                llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less));
}

std::string CodeGenerator::Compile(const Kernel& kernel, Format format) {
  return CompileModule(format, [&](llvm::Module& module) {
    EmitKernel(kernel, Vectorize(kernel, target_.vectors), target_, kKernelSymbol, module);
  });
}

// No IR pass runs: the vectoriser has made the decisions, and instruction selection does the rest.
std::string CodeGenerator::CompileModule(Format format, const std::function<void(llvm::Module&)>& fill) {
  std::unique_ptr<llvm::TargetMachine> machine = TakeMachine();
  llvm::LLVMContext context;
  llvm::Module module("bitlathe", context);
  module.setTargetTriple(TripleArgument(target_.triple));
  module.setDataLayout(machine->createDataLayout());
  fill(module);

  llvm::SmallString<0> output;
  llvm::raw_svector_ostream stream(output);
  // The back end would end the process on bad IR.
  if (llvm::verifyModule(module, &stream)) throw InternalError("invalid LLVM IR: " + std::string(output));
  if (format == Format::kLlvmIr) {
    module.print(stream, nullptr);
  } else {
    llvm::legacy::PassManager passes;
    const auto file_type =
        format == Format::kObject ? llvm::CodeGenFileType::ObjectFile : llvm::CodeGenFileType::AssemblyFile;
    machine->Options.MCOptions.AsmVerbose = format == Format::kAssembly;
    BITLATHE_CHECK(!machine->addPassesToEmitFile(passes, stream, nullptr, file_type));
    passes.run(module);
  }
  const std::scoped_lock lock(mutex_);
  idle_machines_.push_back(std::move(machine));
  return std::string(output);
}

std::string CodeGenerator::Fingerprint() const {
  return fmt::format("{} {} {} {} {} {} {}", kSourceDigest, LLVM_VERSION_STRING, target_.triple, target_.cpu,
                     target_.features, target_.vectors.register_bytes, target_.vectors.has_lane_shifts);
}

}  // namespace bitlathe
