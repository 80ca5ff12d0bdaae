#include "compiler/export/function_builder.h"

namespace bitlathe {

using llvm::BasicBlock;
using llvm::Value;

FunctionBuilder::FunctionBuilder(llvm::Module& module, const llvm::Twine& name, llvm::Type* result,
                                 llvm::ArrayRef<llvm::Type*> parameters)
    : IRBuilder(module.getContext()),
      function_(llvm::Function::Create(llvm::FunctionType::get(result, parameters, false),
                                       llvm::Function::InternalLinkage, name, module)) {
  function_->setDoesNotThrow();
  SetInsertPoint(NewBlock());
}

void FunctionBuilder::If(Value* condition, llvm::function_ref<void()> body) {
  BasicBlock* taken = NewBlock();
  BasicBlock* after = NewBlock();
  CreateCondBr(condition, taken, after);
  SetInsertPoint(taken);
  body();
  if (GetInsertBlock()->empty() || !GetInsertBlock()->back().isTerminator()) CreateBr(after);
  SetInsertPoint(after);
}

void FunctionBuilder::ReturnIf(Value* condition, Value* result) {
  If(condition, [&] { CreateRet(result); });
}

void FunctionBuilder::For(Value* first, Value* end, llvm::function_ref<void(Value*)> body) {
  BasicBlock* before = GetInsertBlock();
  BasicBlock* header = NewBlock();
  CreateBr(header);
  SetInsertPoint(header);
  llvm::PHINode* index = CreatePHI(getInt64Ty(), 2);
  index->addIncoming(first, before);
  If(CreateICmpSLT(index, end), [&] {
    body(index);
    index->addIncoming(CreateAdd(index, getInt64(1)), GetInsertBlock());
    CreateBr(header);
  });
}

Value* FunctionBuilder::LoadSlot(Value* array, Value* slot) {
  return CreateAlignedLoad(getInt64Ty(), CreateGEP(getInt64Ty(), array, slot), llvm::Align(1));
}

void FunctionBuilder::StoreSlot(Value* array, Value* slot, Value* value) {
  CreateAlignedStore(value, CreateGEP(getInt64Ty(), array, slot), llvm::Align(1));
}

Value* FunctionBuilder::PartStart(Value* count, Value* part, Value* parts) {
  Value* shares = CreateMul(CreateUDiv(count, parts), part);
  return CreateAdd(shares, Min(part, CreateURem(count, parts)));
}

}  // namespace bitlathe
