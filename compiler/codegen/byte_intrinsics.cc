#include "compiler/codegen/byte_intrinsics.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IntrinsicsAArch64.h>
#include <llvm/IR/IntrinsicsX86.h>

#include <array>
#include <bit>

namespace bitlathe {
namespace {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

// For 16, 32 and 64 bytes.
using BySize = std::array<intrinsic::ID, 3>;
constexpr BySize kX86Lookups = {intrinsic::x86_ssse3_pshuf_b_128, intrinsic::x86_avx2_pshuf_b,
                                intrinsic::x86_avx512_pshuf_b_512};
constexpr BySize kX86Sums = {intrinsic::x86_sse2_psad_bw, intrinsic::x86_avx2_psad_bw,
                             intrinsic::x86_avx512_psad_bw_512};

unsigned LanesOf(Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

// LLVM cannot split a target's intrinsic, and would end the process.
Value* ForEachRegister(llvm::IRBuilder<>& ir, const Target& target, Value* bytes,
                       llvm::function_ref<Value*(Value*)> emit) {
  BITLATHE_CHECK(LanesOf(bytes) >= kSectionBytes);
  if (LanesOf(bytes) <= target.native_bytes) return emit(bytes);
  std::vector<Value*> results;
  for (unsigned first = 0; first < LanesOf(bytes); first += target.native_bytes)
    results.push_back(
        emit(ir.CreateShuffleVector(bytes, llvm::createSequentialMask(first, target.native_bytes, 0))));
  return llvm::concatenateVectors(ir, results);
}

intrinsic::ID ForSizeOf(const BySize& intrinsics, Value* bytes) {
  return intrinsics[std::countr_zero(LanesOf(bytes) / kSectionBytes)];
}

Value* LookUpInARegister(llvm::IRBuilder<>& ir, const Target& target, Value* table, Value* indices) {
  if (target.architecture == Target::Architecture::kAArch64) {
    return ir.CreateIntrinsic(indices->getType(), intrinsic::aarch64_neon_tbl1, {table, indices});
  }
  const std::vector<Value*> in_each_section(LanesOf(indices) / kSectionBytes, table);
  Value* tables = in_each_section.size() == 1 ? table : llvm::concatenateVectors(ir, in_each_section);
  return ir.CreateIntrinsic(indices->getType(), ForSizeOf(kX86Lookups, indices), {tables, indices});
}

Value* SumARegister(llvm::IRBuilder<>& ir, const Target& target, Value* bytes) {
  if (target.architecture == Target::Architecture::kAArch64) {
    Value* sums = bytes;
    for (const unsigned bits : {16, 32, 64}) {
      auto* wider = llvm::FixedVectorType::get(ir.getIntNTy(bits), LanesOf(sums) / 2);
      sums = ir.CreateIntrinsic(wider, intrinsic::aarch64_neon_uaddlp, {sums});
    }
    return sums;
  }
  auto* type = llvm::FixedVectorType::get(ir.getInt64Ty(), LanesOf(bytes) / 8);
  return ir.CreateIntrinsic(type, ForSizeOf(kX86Sums, bytes),
                            {bytes, llvm::Constant::getNullValue(bytes->getType())});
}

}  // namespace

Value* EmitByteLookup(llvm::IRBuilder<>& ir, const Target& target, Value* table, Value* indices) {
  return ForEachRegister(ir, target, indices,
                         [&](Value* part) { return LookUpInARegister(ir, target, table, part); });
}

Value* EmitByteSums(llvm::IRBuilder<>& ir, const Target& target, Value* bytes) {
  return ForEachRegister(ir, target, bytes, [&](Value* part) { return SumARegister(ir, target, part); });
}

// NEON has no mask move, and LLVM's stand-in reduces each 16 bools apart and joins them through the stack.
// Here each bool becomes its own bit of a byte, and three rounds of pairwise sums put eight together.
Value* EmitMaskBytes(llvm::IRBuilder<>& ir, const Target& target, Value* bools) {
  const unsigned lanes = LanesOf(bools);
  BITLATHE_CHECK(lanes == 8 || lanes == 16 || lanes == 32);
  if (target.architecture == Target::Architecture::kX86)
    return ir.CreateBitCast(bools, llvm::FixedVectorType::get(ir.getInt8Ty(), lanes / 8));

  std::vector<uint8_t> bits(lanes);
  for (unsigned lane = 0; lane < lanes; ++lane) bits[lane] = 1 << lane % 8;
  Value* weights = llvm::ConstantDataVector::get(ir.getContext(), bits);
  Value* bytes = ir.CreateAnd(ir.CreateSExt(bools, weights->getType()), weights);
  const auto slice = [&](Value* of, unsigned first, unsigned count) {
    return ir.CreateShuffleVector(of, llvm::createSequentialMask(first, count, 0));
  };
  const auto pairwise = [&](Value* a, Value* b) {
    return ir.CreateIntrinsic(a->getType(), intrinsic::aarch64_neon_addp, {a, b});
  };
  Value* sums = lanes == 32 ? pairwise(slice(bytes, 0, 16), slice(bytes, 16, 16)) : pairwise(bytes, bytes);
  sums = pairwise(sums, sums);
  return slice(pairwise(sums, sums), 0, lanes / 8);
}

}  // namespace bitlathe
