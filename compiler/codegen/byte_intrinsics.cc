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
void CheckFitsARegister(const Target& target, Value* bytes) {
  BITLATHE_CHECK(LanesOf(bytes) >= kSectionBytes && LanesOf(bytes) <= target.vectors.register_bytes);
}

intrinsic::ID ForSizeOf(const BySize& intrinsics, Value* bytes) {
  return intrinsics[std::countr_zero(LanesOf(bytes) / kSectionBytes)];
}

}  // namespace

Value* EmitByteLookup(llvm::IRBuilder<>& ir, const Target& target, Value* table, Value* indices) {
  CheckFitsARegister(target, indices);
  if (target.architecture == Target::Architecture::kAArch64) {
    return ir.CreateIntrinsic(indices->getType(), intrinsic::aarch64_neon_tbl1, {table, indices});
  }
  const std::vector<Value*> in_each_section(LanesOf(indices) / kSectionBytes, table);
  Value* tables = in_each_section.size() == 1 ? table : llvm::concatenateVectors(ir, in_each_section);
  return ir.CreateIntrinsic(indices->getType(), ForSizeOf(kX86Lookups, indices), {tables, indices});
}

Value* EmitByteSums(llvm::IRBuilder<>& ir, const Target& target, Value* bytes) {
  CheckFitsARegister(target, bytes);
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

}  // namespace bitlathe
