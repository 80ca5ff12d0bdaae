// The vector instructions that portable LLVM IR cannot spell.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/codegen/target.h"

namespace bitlathe {

// Inst::Kind::kLookup.
llvm::Value* EmitByteLookup(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* table,
                            llvm::Value* indices);

// Inst::Kind::kWideLookup, for a target with byte permutes.
llvm::Value* EmitWideLookup(llvm::IRBuilder<>& ir, llvm::Value* table, llvm::Value* indices);

// For such a target: 16 or more bytes, each shifted by its own constant, with zeros shifted in.
llvm::Value* EmitByteShifts(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* bytes,
                            const llvm::ConstantDataVector& counts, bool is_left);

// Inst::Kind::kSumBytes.
llvm::Value* EmitByteSums(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* bytes);

// Inst::Kind::kPairProducts.
llvm::Value* EmitPairProducts(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* a, llvm::Value* b);

// Four or more float32 as int32, by x86's own instruction: the least integer where one does not fit.
llvm::Value* EmitX86Truncation(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* floats);

// A vector of 8, 16 or 32 bools as bytes, the first bool in the lowest bit.
llvm::Value* EmitMaskBytes(llvm::IRBuilder<>& ir, const Target& target, llvm::Value* bools);

}  // namespace bitlathe
