#include "compiler/export/top_k_emitter.h"

#include "compiler/base/status.h"
#include "compiler/export/function_builder.h"
#include "compiler/ir/op.h"

namespace bitlathe {
namespace {

using llvm::Value;

// One row of values. The heap's root is the worst of the positions that are kept.
class Row {
 public:
  Row(FunctionBuilder& ir, DType dtype, bool largest, Value* values)
      : ir_(ir),
        dtype_(dtype),
        largest_(largest),
        values_(values),
        bits_(ir.getIntNTy(8 * ByteSize(dtype))) {}

  // Of equal values, the later is worse.
  Value* IsWorse(Value* a, Value* b) const {
    Value* key_a = Key(a);
    Value* key_b = Key(b);
    return ir_.CreateSelect(ir_.CreateICmpEQ(key_a, key_b), ir_.CreateICmpSGT(a, b),
                            largest_ ? ir_.CreateICmpULT(key_a, key_b) : ir_.CreateICmpUGT(key_a, key_b));
  }

 private:
  Value* Constant(Bits bits) const { return llvm::ConstantInt::get(bits_, bits); }

  // An unsigned number in the order of the values. The zeros are equal, and NaN is greatest.
  Value* Key(Value* position) const {
    Value* bits = ir_.CreateAlignedLoad(bits_, ir_.CreateGEP(bits_, values_, position), llvm::Align(1));
    if (dtype_ == DType::kBool) return ir_.CreateIsNotNull(bits);
    Value* sign = Constant(SignBit(dtype_));
    if (!IsFloat(dtype_)) return IsSigned(dtype_) ? ir_.CreateXor(bits, sign) : bits;
    Value* magnitude = ir_.CreateAnd(bits, Constant(SignBit(dtype_) - 1));
    Value* key = ir_.CreateSelect(ir_.CreateIsNeg(bits), ir_.CreateSub(sign, magnitude),
                                  ir_.CreateAdd(sign, magnitude));
    Value* is_nan = ir_.CreateICmpUGT(magnitude, Constant(ReductionStart(Op::kMin, dtype_)));
    return ir_.CreateSelect(is_nan, Constant(AllOnes(dtype_)), key);
  }

  FunctionBuilder& ir_;
  DType dtype_;
  bool largest_;
  Value* values_;
  llvm::Type* bits_;
};

// `void (values*, heap*, size, hole, position)` fills a hole in the heap with a position, which sinks
// below the children that are worse.
llvm::Function* SinkFunction(llvm::Module& module, DType dtype, bool largest) {
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* integer = types.getInt64Ty();
  FunctionBuilder ir(module, "sink.", types.getVoidTy(),
                     {types.getPtrTy(), types.getPtrTy(), integer, integer, integer});
  const Row row(ir, dtype, largest, ir.Parameter(0));
  Value* heap = ir.Parameter(1);
  Value* size = ir.Parameter(2);
  Value* position = ir.Parameter(4);

  llvm::BasicBlock* entry = ir.GetInsertBlock();
  llvm::BasicBlock* again = ir.NewBlock();
  ir.CreateBr(again);
  ir.SetInsertPoint(again);
  llvm::PHINode* hole = ir.CreatePHI(integer, 2);
  hole->addIncoming(ir.Parameter(3), entry);
  Value* left = ir.CreateAdd(ir.CreateShl(hole, 1), ir.getInt64(1));
  ir.If(ir.CreateICmpSLT(left, size), [&] {
    Value* right = ir.Min(ir.CreateAdd(left, ir.getInt64(1)), ir.CreateSub(size, ir.getInt64(1)));
    Value* child =
        ir.CreateSelect(row.IsWorse(ir.LoadSlot(heap, right), ir.LoadSlot(heap, left)), right, left);
    Value* worst = ir.LoadSlot(heap, child);
    ir.If(row.IsWorse(worst, position), [&] {
      ir.StoreSlot(heap, hole, worst);
      hole->addIncoming(child, ir.GetInsertBlock());
      ir.CreateBr(again);
    });
  });
  ir.StoreSlot(heap, hole, position);
  ir.CreateRetVoid();
  return ir.function();
}

}  // namespace

llvm::Function* TopKFunction(llvm::Module& module, DType dtype, bool largest) {
  const std::string name = fmt::format("{}.{}", largest ? "largest" : "smallest", DTypeName(dtype));
  if (llvm::Function* known = module.getFunction(name)) return known;
  llvm::Function* sink = SinkFunction(module, dtype, largest);
  llvm::IRBuilder<> types(module.getContext());
  llvm::Type* integer = types.getInt64Ty();
  FunctionBuilder ir(
      module, name, types.getVoidTy(),
      {types.getPtrTy(), types.getPtrTy(), integer, integer, integer, integer, types.getPtrTy()});
  Value* length = ir.Parameter(4);
  Value* k = ir.Parameter(5);
  Value* zero = ir.getInt64(0);
  Value* last = ir.CreateSub(k, ir.getInt64(1));
  ir.For(ir.Parameter(2), ir.Parameter(3), [&](Value* index) {
    llvm::Type* bits = ir.getIntNTy(8 * ByteSize(dtype));
    Value* values = ir.CreateGEP(bits, ir.Parameter(0), ir.CreateMul(index, length));
    Value* heap = ir.CreateGEP(integer, ir.Parameter(1), ir.CreateMul(index, k));
    const Row row(ir, dtype, largest, values);
    ir.For(zero, k, [&](Value* i) {
      Value* hole = ir.CreateSub(last, i);
      ir.CreateCall(sink, {values, heap, k, hole, hole});
    });
    ir.For(k, length, [&](Value* position) {
      ir.If(row.IsWorse(ir.LoadSlot(heap, zero), position),
            [&] { ir.CreateCall(sink, {values, heap, k, zero, position}); });
    });
    ir.For(zero, last, [&](Value* i) {
      Value* end = ir.CreateSub(last, i);
      Value* displaced = ir.LoadSlot(heap, end);
      ir.StoreSlot(heap, end, ir.LoadSlot(heap, zero));
      ir.CreateCall(sink, {values, heap, end, zero, displaced});
    });
    ir.If(ir.CreateIsNotNull(ir.Parameter(6)), [&] {
      ir.For(zero, k, [&](Value* i) {
        Value* from = ir.CreateGEP(bits, values, ir.LoadSlot(heap, i));
        Value* to = ir.CreateGEP(bits, ir.Parameter(6), ir.CreateAdd(ir.CreateMul(index, k), i));
        ir.CreateAlignedStore(ir.CreateAlignedLoad(bits, from, llvm::Align(1)), to, llvm::Align(1));
      });
    });
  });
  ir.CreateRetVoid();
  return ir.function();
}

}  // namespace bitlathe
