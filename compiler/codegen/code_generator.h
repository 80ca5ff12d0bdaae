// From a kernel to an object file.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "compiler/codegen/target.h"

namespace llvm {
class Module;
class TargetMachine;
}  // namespace llvm

namespace bitlathe {

// The symbol of the KernelFunction in each object file.
inline constexpr std::string_view kKernelSymbol = "kernel";

// Thread-safe.
class CodeGenerator {
 public:
  enum class Format : uint8_t { kLlvmIr, kAssembly, kObject };

  explicit CodeGenerator(Target target);
  ~CodeGenerator();

  const Target& target() const { return target_; }

  // An object file is position-independent and holds no address, so any process can load it.
  std::string Compile(const Kernel& kernel, Format format);

  // The same for whatever `fill` adds to an empty module.
  std::string CompileModule(Format format, const std::function<void(llvm::Module&)>& fill);

  // Everything besides the kernel that decides the machine code.
  std::string Fingerprint() const;

 private:
  std::unique_ptr<llvm::TargetMachine> TakeMachine();

  Target target_;
  std::mutex mutex_;
  // A machine serves one compile at a time, and takes as long to make as a small kernel does.
  std::vector<std::unique_ptr<llvm::TargetMachine>> idle_machines_;
};

}  // namespace bitlathe
