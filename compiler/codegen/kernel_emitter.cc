#include "compiler/codegen/kernel_emitter.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

#include <algorithm>
#include <map>

#include "compiler/codegen/byte_intrinsics.h"
#include "compiler/codegen/op_emitter.h"

namespace bitlathe {
namespace {

using llvm::BasicBlock;
using llvm::PHINode;
using llvm::Value;
using Values = std::vector<Value*>;
using Kind = Inst::Kind;

class KernelEmitter {
 public:
  KernelEmitter(const Kernel& kernel, const VectorProgram& program, const Target& target,
                llvm::Function* function)
      : kernel_(kernel),
        program_(program),
        target_(target),
        function_(function),
        ir_(BasicBlock::Create(function->getContext(), "entry", function)),
        ops_(ir_, target),
        live_(program.LiveInsts()),
        values_(program.insts.size()) {}

  void Run() {
    Values starts;
    for (int slot = 0; slot < kernel_.ParameterSlot(0); ++slot) arguments_.push_back(nullptr);
    for (int loop = 0; loop < kernel_.loop_count(); ++loop) {
      arguments_[kernel_.ExtentSlot(loop)] =
          BakedOrArgument(kernel_.loops[loop].baked_extent, kernel_.ExtentSlot(loop));
    }
    for (int stream = 0; stream < kernel_.streams.size(); ++stream) {
      starts.push_back(
          ir_.CreateIntToPtr(Argument(kernel_.StartSlot(stream)), ir_.getPtrTy(), "s" + llvm::Twine(stream)));
      for (int loop = 0; loop < kernel_.loop_count(); ++loop) {
        const int slot = kernel_.StrideSlot(stream, loop);
        arguments_[slot] = BakedOrArgument(kernel_.streams[stream].baked_strides[loop], slot);
      }
    }
    EmitFrom(0, starts);
    ir_.CreateRet(ir_.getTrue());
    function_->addRetAttr(llvm::Attribute::ZExt);
  }

 private:
  Value* Argument(int slot) {
    return ir_.CreateLoad(ir_.getInt64Ty(),
                          ir_.CreateConstGEP1_64(ir_.getInt64Ty(), function_->getArg(0), slot));
  }
  Value* BakedOrArgument(std::optional<int64_t> baked, int slot) {
    return baked ? ir_.getInt64(*baked) : Argument(slot);
  }
  Value* Stride(int stream, int loop) const { return arguments_[kernel_.StrideSlot(stream, loop)]; }
  BasicBlock* NewBlock(const llvm::Twine& name) {
    return BasicBlock::Create(ir_.getContext(), name, function_);
  }

  // Everything inside `depth` loops, where the streams stand at `pointers`.
  void EmitFrom(int depth, const Values& pointers) {
    EmitBody(depth, pointers);
    if (depth == kernel_.loop_count()) {
      for (size_t i = 0; i < totals_.size(); ++i) totals_[i] = values_[program_.accumulators[i].next];
      return;
    }
    const bool starts_reducing =
        kernel_.loops[depth].reduced && (depth == 0 || !kernel_.loops[depth - 1].reduced);
    if (starts_reducing) {
      for (const VectorProgram::Accumulator& accumulator : program_.accumulators)
        totals_.push_back(values_[accumulator.start]);
    }
    EmitLoop(depth, pointers);
    if (starts_reducing) {
      EmitBody(kernel_.loop_count() + 1, pointers);
      totals_.clear();
    }
  }

  // Enters a new block with a phi for each of `values`, which are replaced by the phis.
  BasicBlock* EnterLoopHeader(const llvm::Twine& name, std::initializer_list<Values*> groups) {
    BasicBlock* before = ir_.GetInsertBlock();
    BasicBlock* header = NewBlock(name);
    ir_.CreateBr(header);
    ir_.SetInsertPoint(header);
    for (Values* values : groups) {
      for (Value*& value : *values) {
        PHINode* phi = ir_.CreatePHI(value->getType(), 2);
        phi->addIncoming(std::exchange(value, phi), before);
      }
    }
    return header;
  }

  // Goes back to `header` with `carried` and the totals if `again`, and otherwise on to a new block.
  void LoopBack(BasicBlock* header, Value* again, Values carried, const Values& totals) {
    carried.insert(carried.end(), totals.begin(), totals.end());
    for (size_t i = 0; PHINode& phi : header->phis()) phi.addIncoming(carried[i++], ir_.GetInsertBlock());
    BasicBlock* after = NewBlock(header->getName() + ".end");
    ir_.CreateCondBr(again, header, after);
    ir_.SetInsertPoint(after);
  }

  // Whole blocks run in a plain inner loop. If iterations are left over, that loop is entered once
  // more for the block that ends at the extent, so the body exists only once.
  void EmitLoop(int loop, const Values& pointers) {
    const int step = loop == kernel_.vector_loop ? program_.step : kernel_.loops[loop].step;
    const std::optional<int64_t> baked_extent = kernel_.loops[loop].baked_extent;
    if (baked_extent == step) return EmitFrom(loop + 1, pointers);
    Value* extent = arguments_[kernel_.ExtentSlot(loop)];
    Value* last = ir_.CreateSub(extent, ir_.getInt64(step), "last");
    const bool is_whole_blocks = baked_extent ? *baked_extent % step == 0 : step == 1;
    if (is_whole_blocks) {
      EmitBlocks(loop, step, ir_.getInt64(0), last, pointers);
      return;
    }

    Values pass = {ir_.getInt64(0), ir_.getInt64(0)};  // Its first iteration, and the overlap.
    BasicBlock* header = EnterLoopHeader("pass" + llvm::Twine(loop), {&pass, &totals_});
    if (loop == kernel_.vector_loop) overlap_ = pass[1];
    Value* done = EmitBlocks(loop, step, pass[0], last, pointers);
    Value* has_tail = ir_.CreateICmpSLT(done, extent);
    LoopBack(header, has_tail, {last, ir_.CreateSub(done, last)},
             ResumedTotals(loop, has_tail, last, pointers));
  }

  // Returns the number of iterations done.
  Value* EmitBlocks(int loop, int step, Value* first, Value* last, const Values& pointers) {
    // Streams with one stride share one offset.
    Values strides = {ir_.getInt64(1)};
    std::vector<size_t> stride_of;
    for (int stream = 0; stream < pointers.size(); ++stream) {
      Value* stride = Stride(stream, loop);
      stride_of.push_back(std::ranges::find(strides, stride) - strides.begin());
      if (stride_of.back() == strides.size() && stride != ir_.getInt64(0)) strides.push_back(stride);
    }
    Values offsets;
    Values advances;
    for (Value* stride : strides) {
      offsets.push_back(ir_.CreateMul(first, stride));
      advances.push_back(ir_.CreateMul(stride, ir_.getInt64(step)));
    }

    BasicBlock* header = EnterLoopHeader("loop" + llvm::Twine(loop), {&offsets, &totals_});
    Values inner = pointers;
    for (int stream = 0; stream < pointers.size(); ++stream) {
      if (Stride(stream, loop) != ir_.getInt64(0))
        inner[stream] = ir_.CreatePtrAdd(pointers[stream], offsets[stride_of[stream]]);
    }
    EmitFrom(loop + 1, inner);
    for (size_t i = 0; i < offsets.size(); ++i) offsets[i] = ir_.CreateAdd(offsets[i], advances[i]);
    LoopBack(header, ir_.CreateICmpSLE(offsets[0], last), offsets, totals_);
    return offsets[0];
  }

  // A scan's overlapping block continues from the sum that was stored just before it.
  Values ResumedTotals(int loop, Value* has_tail, Value* last, const Values& pointers) {
    Values totals = totals_;
    for (size_t i = 0; i < totals.size(); ++i) {
      const VectorProgram::Accumulator& accumulator = program_.accumulators[i];
      if (!accumulator.resume_from) continue;
      const int stream = accumulator.resume_from->stream;
      Value* block = ir_.CreateSelect(has_tail, last, ir_.getInt64(1));  // In bounds even if unused.
      Value* address = ir_.CreatePtrAdd(Locate(*accumulator.resume_from, pointers),
                                        ir_.CreateMul(block, Stride(stream, loop)));
      Value* sum = ir_.CreateAlignedLoad(totals[i]->getType()->getScalarType(), address, llvm::Align(1));
      totals[i] = ir_.CreateVectorSplat(program_.insts[accumulator.next].lanes, sum);
    }
    return totals;
  }

  // Each store follows its value at once, which keeps few registers live.
  void EmitBody(int depth, const Values& pointers) {
    std::multimap<InstId, const VectorProgram::Store*> stores;
    for (const VectorProgram::Store& store : program_.stores) {
      if (store.depth == depth) stores.emplace(std::max(store.value, store.address.run_time_offset), &store);
    }
    auto next = stores.begin();
    for (InstId id = 0; id < program_.insts.size(); ++id) {
      if (live_[id] && program_.depths[id] == depth) values_[id] = EmitInst(program_.insts[id], pointers);
      for (; next != stores.end() && next->first == id; ++next) EmitStore(*next->second, pointers);
    }
  }

  void EmitStore(const VectorProgram::Store& store, const Values& pointers) {
    llvm::StoreInst* inst =
        ir_.CreateAlignedStore(values_[store.value], Locate(store.address, pointers), llvm::Align(1));
    // Arm stores past the cache only in pairs, for which LLVM would take each vector apart. Its cores
    // notice a run of whole lines by themselves.
    if (!kernel_.bypasses_cache || target_.architecture == Target::Architecture::kAArch64) return;
    const int64_t block = program_.step * kernel_.streams[store.address.stream].span;
    // The output starts on a cache line, and the store is a multiple of `block`, plus its offset, from there.
    inst->setAlignment(llvm::commonAlignment(llvm::Align(kCacheLineBytes), block | store.address.offset));
    inst->setMetadata(llvm::LLVMContext::MD_nontemporal,
                      llvm::MDNode::get(ir_.getContext(), llvm::ConstantAsMetadata::get(ir_.getInt32(1))));
  }

  Value* Locate(const Address& address, const Values& pointers) {
    Value* pointer = pointers[address.stream];
    if (address.row != 0) {
      pointer = ir_.CreatePtrAdd(
          pointer, ir_.CreateMul(Stride(address.stream, kernel_.vector_loop), ir_.getInt64(address.row)));
    }
    if (address.run_time_offset != kNoInst) {
      pointer =
          ir_.CreatePtrAdd(pointer, ir_.CreateExtractElement(values_[address.run_time_offset], uint64_t{0}));
    }
    return address.offset == 0 ? pointer : ir_.CreatePtrAdd(pointer, ir_.getInt64(address.offset));
  }

  Value* EmitInst(const Inst& inst, const Values& pointers) {
    llvm::FixedVectorType* type = ops_.VectorType(inst.dtype, inst.lanes);
    Values operands;
    for (InstId operand : inst.operands) operands.push_back(values_[operand]);
    const auto one_lane = [&](Value* scalar) {
      return ir_.CreateBitCast(ir_.CreateTrunc(scalar, ir_.getIntNTy(BitWidth(inst.dtype))), type);
    };
    switch (inst.kind) {
      case Kind::kConstant: return EmitConstant(inst, type);
      case Kind::kParameter: return one_lane(Argument(kernel_.ParameterSlot(static_cast<int>(inst.data[0]))));
      case Kind::kCounter:
        return one_lane(ir_.CreatePtrToInt(Locate(inst.address, pointers), ir_.getInt64Ty()));
      case Kind::kLoad: return ir_.CreateAlignedLoad(type, Locate(inst.address, pointers), llvm::Align(1));
      case Kind::kOp: {
        const DType from = program_.insts[inst.operands.back()].dtype;
        return inst.op == Op::kCast ? ops_.Cast(operands[0], from, inst.dtype)
                                    : ops_.Emit(inst.op, from, operands);
      }
      case Kind::kBitcast: {
        const bool is_mask = program_.insts[inst.operands[0]].dtype == DType::kBool;
        return ir_.CreateBitCast(is_mask ? EmitMaskBytes(ir_, target_, operands[0]) : operands[0], type);
      }
      case Kind::kShuffle: return EmitShuffle(inst, std::move(operands));
      case Kind::kConcat: return EmitConcat(operands, type);
      case Kind::kLookup: return EmitByteLookup(ir_, target_, operands[0], operands[1]);
      case Kind::kWideLookup: return EmitWideLookup(ir_, operands[0], operands[1]);
      case Kind::kSumBytes: return EmitByteSums(ir_, target_, operands[0]);
      case Kind::kPairProducts: return EmitPairProducts(ir_, target_, operands[0], operands[1]);
      case Kind::kRequire: return EmitRequire(inst, operands);
      case Kind::kOverlap: return one_lane(overlap_);
      case Kind::kAccumulator:
      case Kind::kTotal: return totals_[inst.data[0]];
    }
    BITLATHE_UNREACHABLE();
  }

  Value* EmitConstant(const Inst& inst, llvm::FixedVectorType* type) {
    std::vector<llvm::Constant*> lanes;
    for (int64_t bits : inst.data)
      lanes.push_back(ir_.getIntN(BitWidth(inst.dtype), bits & AllOnes(inst.dtype)));
    return ir_.CreateBitCast(llvm::ConstantVector::get(lanes), type);
  }

  // LLVM merges chains of shuffles and truncations into new ones, which takes long and, on x86, has
  // given wrong bytes. The vectoriser has chosen the chain already, so each link is lowered alone.
  Value* EmitShuffle(const Inst& inst, Values operands) {
    std::vector<int> picks(inst.data.begin(), inst.data.end());
    const bool is_slice =
        std::ranges::adjacent_find(picks, [](int a, int b) { return b != a + 1; }) == picks.end();
    for (size_t i = 0; i < operands.size(); ++i) {
      const Inst& source = program_.insts[inst.operands[i]];
      const bool is_leaf = source.kind == Kind::kConstant || source.kind == Kind::kLoad;
      const bool fills_a_section = source.dtype != DType::kBool && source.bytes() >= kSectionBytes;
      if (is_slice || is_leaf) continue;
      if (!fills_a_section) {
        // For Arm, LLVM 22 merges this with the table look-ups that narrow its sources, and crashes on "any
        // lane".
        if (target_.architecture == Target::Architecture::kAArch64) std::ranges::replace(picks, -1, 0);
        continue;
      }
      llvm::Type* floats = ops_.VectorType(DType::kFloat32, source.bytes() / 4);  // The fence takes no other.
      operands[i] = ir_.CreateBitCast(
          ir_.CreateArithmeticFence(ir_.CreateBitCast(operands[i], floats), floats), operands[i]->getType());
    }
    return operands.size() == 1 ? ir_.CreateShuffleVector(operands[0], picks)
                                : ir_.CreateShuffleVector(operands[0], operands[1], picks);
  }

  Value* EmitConcat(const Values& pieces, llvm::FixedVectorType* type) {
    if (pieces.size() < type->getNumElements()) return llvm::concatenateVectors(ir_, pieces);
    Value* vector = llvm::PoisonValue::get(type);
    for (size_t lane = 0; lane < pieces.size(); ++lane) {
      vector = ir_.CreateInsertElement(vector, ir_.CreateExtractElement(pieces[lane], uint64_t{0}), lane);
    }
    return vector;
  }

  Value* EmitRequire(const Inst& inst, const Values& operands) {
    Value* value = operands[0];
    Value* is_bad = ir_.CreateOr(ops_.Emit(Op::kLt, inst.dtype, {value, operands[1]}),
                                 ops_.Emit(Op::kLt, inst.dtype, {operands[2], value}));
    BasicBlock* fail = NewBlock("fail");
    BasicBlock* pass = NewBlock("checked");
    Value* bad_lanes = ir_.CreateBitCast(is_bad, ir_.getIntNTy(inst.lanes));
    ir_.CreateCondBr(ir_.CreateIsNotNull(bad_lanes), fail, pass,
                     llvm::MDBuilder(ir_.getContext()).createUnlikelyBranchWeights());

    ir_.SetInsertPoint(fail);
    Value* first_bad = ir_.CreateBinaryIntrinsic(llvm::Intrinsic::cttz,
                                                 ir_.CreateZExt(bad_lanes, ir_.getInt64Ty()), ir_.getTrue());
    Value* fault = function_->getArg(1);
    ir_.CreateStore(ir_.getInt64(inst.data[0]),
                    ir_.CreatePtrAdd(fault, ir_.getInt64(offsetof(KernelFault, check))));
    ir_.CreateStore(ir_.CreateZExt(ir_.CreateExtractElement(value, first_bad), ir_.getInt64Ty()),
                    ir_.CreatePtrAdd(fault, ir_.getInt64(offsetof(KernelFault, value))));
    ir_.CreateRet(ir_.getFalse());
    ir_.SetInsertPoint(pass);
    return value;
  }

  const Kernel& kernel_;
  const VectorProgram& program_;
  const Target& target_;
  llvm::Function* function_;
  llvm::IRBuilder<> ir_;
  OpEmitter ops_;
  std::vector<bool> live_;
  Values values_;     // By instruction.
  Values arguments_;  // The extents and strides, by slot.
  Values totals_;     // The accumulators as they stand; empty outside the reduced loops.
  Value* overlap_ = nullptr;
};

}  // namespace

void EmitKernel(const Kernel& kernel, const VectorProgram& program, const Target& target,
                llvm::StringRef name, llvm::Module& module) {
  llvm::LLVMContext& context = module.getContext();
  llvm::Type* pointer = llvm::PointerType::getUnqual(context);
  auto* type = llvm::FunctionType::get(llvm::Type::getInt1Ty(context), {pointer, pointer}, false);
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->getArg(0)->setName("arguments");
  function->getArg(1)->setName("fault");
  function->setDoesNotThrow();
  if (target.architecture == Target::Architecture::kX86) {
    const std::string bits = std::to_string(8 * target.native_bytes);
    function->addFnAttr("prefer-vector-width", bits);
    function->addFnAttr("min-legal-vector-width", bits);
  } else {
    function->addFnAttr("tune-cpu", target.cpu);
  }
  KernelEmitter(kernel, program, target, function).Run();
}

}  // namespace bitlathe
