#pragma once

#include <llvm/IR/Module.h>

#include "compiler/codegen/target.h"

namespace bitlathe {

// Adds a KernelFunction called `name` to the module.
void EmitKernel(const Kernel& kernel, const VectorProgram& program, const Target& target,
                llvm::StringRef name, llvm::Module& module);

}  // namespace bitlathe
