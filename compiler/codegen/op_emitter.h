// Elementwise operations as LLVM IR, with the meanings in the table of operations.
//
// LLVM's shifts, divisions and float-to-integer casts are poison or trap at the edges, so each is
// guarded here. float16 and bfloat16 are held as 16-bit integers and computed in float32.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "compiler/codegen/target.h"
#include "compiler/ir/op.h"

namespace bitlathe {

class OpEmitter {
 public:
  OpEmitter(llvm::IRBuilder<>& builder, const Target& target) : ir_(builder), target_(target) {}

  llvm::FixedVectorType* VectorType(DType dtype, unsigned lanes) const;

  // `type` is that of the last operand.
  llvm::Value* Emit(Op op, DType type, llvm::ArrayRef<llvm::Value*> operands);
  llvm::Value* Cast(llvm::Value* value, DType from, DType to);

 private:
  llvm::Value* EmitInteger(Op op, bool is_signed, llvm::Value* a, llvm::Value* b);
  llvm::Value* EmitFloat(Op op, llvm::Value* a, llvm::Value* b);
  llvm::Value* Shift(Op op, bool is_signed, llvm::Value* value, llvm::Value* count);
  llvm::Value* Multiply(llvm::Value* a, llvm::Value* b);
  llvm::Value* ReverseBits(llvm::Value* value);
  llvm::Value* DivideIntegers(Op op, bool is_signed, llvm::Value* a, llvm::Value* b);
  llvm::Value* TruncatedQuotient(bool is_signed, llvm::Value* a, llvm::Value* b);
  llvm::Value* DivideFloats(Op op, llvm::Value* a, llvm::Value* b);

  llvm::Value* TruncateOrLeast(llvm::Value* value, DType to);
  llvm::Value* FloatToInteger(llvm::Value* value, DType to);
  llvm::Value* WidenToFloat32(llvm::Value* bits, DType from);
  llvm::Value* RoundToFloat16(llvm::Value* float32);
  llvm::Value* RoundToBfloat16(llvm::Value* float32);
  llvm::Value* RoundToOddFloat64(llvm::Value* value, DType from);
  llvm::Value* RoundToOddFloat32(llvm::Value* float64);

  // A select that vanishes when its condition is constant.
  llvm::Value* Choose(llvm::Value* condition, llvm::Value* if_true, llvm::Value* if_false);
  llvm::Type* TypeLike(llvm::Value* value, DType dtype) const;
  static llvm::Constant* Integer(llvm::Value* like, Bits bits);
  static llvm::Constant* Real(llvm::Value* like, double value);

  llvm::IRBuilder<>& ir_;
  const Target& target_;
};

}  // namespace bitlathe
