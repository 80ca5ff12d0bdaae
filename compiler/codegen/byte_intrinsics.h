// The two vector instructions that portable LLVM IR cannot spell.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/codegen/target.h"

namespace bitlathe {

// Inst::Kind::kLookup.
llvm::Value* EmitByteLookup(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* table,
                            llvm::Value* indices);

// Inst::Kind::kSumBytes.
llvm::Value* EmitByteSums(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* bytes);

// A vector of 8, 16 or 32 bools as bytes, the first bool in the lowest bit.
llvm::Value* EmitMaskBytes(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* bools);

}  // namespace bitlathe
