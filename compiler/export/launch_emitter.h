// An export's counterpart of the runtime's launcher.
#pragma once

#include <llvm/IR/Module.h>

#include <map>
#include <string>
#include <tuple>

#include "compiler/codegen/target.h"
#include "compiler/export/open_plan.h"

namespace bitlathe {

// A kernel's code, which needs at least `step` iterations of the vector loop.
struct KernelForm {
  llvm::Function* function;
  int step;
};

class LaunchEmitter {
 public:
  LaunchEmitter(llvm::Module& module, const Target& target) : module_(module), target_(target) {}

  // `bool (int64* arguments, int64 part, int64 parts)`, which runs one part of the launch and may change
  // the arguments. It is false if a check fails. The vector loop has at least `shortest` iterations.
  llvm::Function* Launcher(const OpenLaunch& launch, int64_t shortest);

 private:
  KernelForm FormOf(const Kernel& kernel);

  llvm::Module& module_;
  const Target& target_;
  std::map<std::string, KernelForm> forms_;  // By the kernel's digest.
  std::map<std::tuple<llvm::Function*, size_t, llvm::Function*, bool>, llvm::Function*> launchers_;
};

}  // namespace bitlathe
