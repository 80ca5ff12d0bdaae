// Structured control flow, for the code that an export has round its kernels.
#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace bitlathe {

class FunctionBuilder : public llvm::IRBuilder<> {
 public:
  using Value = llvm::Value;

  // Adds a function that is private to the module. A dot in its name keeps it apart from users' names.
  FunctionBuilder(llvm::Module& module, const llvm::Twine& name, llvm::Type* result,
                  llvm::ArrayRef<llvm::Type*> parameters);

  llvm::Function* function() const { return function_; }
  Value* Parameter(size_t position) const { return function_->getArg(position); }
  llvm::BasicBlock* NewBlock() { return llvm::BasicBlock::Create(getContext(), "", function_); }

  // `body` may return.
  void If(Value* condition, llvm::function_ref<void()> body);
  void ReturnIf(Value* condition, Value* result);
  // For each int64 from `first` up to `end`.
  void For(Value* first, Value* end, llvm::function_ref<void(Value*)> body);

  // Of an array of int64.
  Value* LoadSlot(Value* array, Value* slot);
  void StoreSlot(Value* array, Value* slot, Value* value);

  Value* Min(Value* a, Value* b) { return CreateSelect(CreateICmpSLT(a, b), a, b); }
  // Where part `part` of `parts` nearly equal ones starts, among `count` items.
  Value* PartStart(Value* count, Value* part, Value* parts);

 private:
  llvm::Function* function_;
};

}  // namespace bitlathe
