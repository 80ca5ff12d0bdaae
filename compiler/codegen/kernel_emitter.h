// Translates a vector program into LLVM IR, one instruction for one, and puts the kernel's loops round it.
//
//   before   s1[0:32] = xor(load s0[0:32], {7, 7, ...})
//   after    %1 = load <32 x i8>, ptr %from, align 1
//            %2 = xor <32 x i8> %1, splat (i8 7)
//            store <32 x i8> %2, ptr %to, align 1
//
// There is no scalar remainder loop. With a step of 32 and an extent of 100, blocks start at 0, 32, 64
// and 68.
#pragma once

#include <llvm/IR/Module.h>

#include "compiler/codegen/target.h"

namespace bitlathe {

// Adds a KernelFunction called `name` to the module.
void EmitKernel(const Kernel& kernel, const VectorProgram& program, const Target& target,
                llvm::StringRef name, llvm::Module& module);

}  // namespace bitlathe
