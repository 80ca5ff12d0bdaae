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
constexpr BySize kX86Windows = {intrinsic::x86_avx512_pmultishift_qb_128,
                                intrinsic::x86_avx512_pmultishift_qb_256,
                                intrinsic::x86_avx512_pmultishift_qb_512};
constexpr BySize kX86Sums = {intrinsic::x86_sse2_psad_bw, intrinsic::x86_avx2_psad_bw,
                             intrinsic::x86_avx512_psad_bw_512};
constexpr BySize kX86PairProducts = {intrinsic::x86_sse2_pmadd_wd, intrinsic::x86_avx2_pmadd_wd,
                                     intrinsic::x86_avx512_pmaddw_d_512};
constexpr BySize kX86Truncations = {intrinsic::x86_sse2_cvttps2dq, intrinsic::x86_avx_cvtt_ps2dq_256,
                                    intrinsic::x86_avx512_mask_cvttps2dq_512};

unsigned LanesOf(Value* vector) {
  return llvm::cast<llvm::FixedVectorType>(vector->getType())->getNumElements();
}

unsigned BytesOf(Value* vector) { return vector->getType()->getPrimitiveSizeInBits().getFixedValue() / 8; }

// LLVM cannot split a target's intrinsic, and would end the process. The operands have one type.
Value* ForEachRegister(llvm::IRBuilder<>& ir, const Target& target, llvm::ArrayRef<Value*> operands,
                       llvm::function_ref<Value*(llvm::ArrayRef<Value*>)> emit) {
  BITLATHE_CHECK(BytesOf(operands[0]) >= kSectionBytes);
  if (BytesOf(operands[0]) <= target.native_bytes) return emit(operands);
  const unsigned count = LanesOf(operands[0]) * target.native_bytes / BytesOf(operands[0]);
  std::vector<Value*> results;
  for (unsigned first = 0; first < LanesOf(operands[0]); first += count) {
    std::vector<Value*> parts;
    for (Value* operand : operands)
      parts.push_back(ir.CreateShuffleVector(operand, llvm::createSequentialMask(first, count, 0)));
    results.push_back(emit(parts));
  }
  return llvm::concatenateVectors(ir, results);
}

intrinsic::ID ForSizeOf(const BySize& intrinsics, Value* vector) {
  return intrinsics[std::countr_zero(BytesOf(vector) / kSectionBytes)];
}

Value* PairProductsOfRegisters(llvm::IRBuilder<>& ir, const Target& target, Value* a, Value* b) {
  const unsigned pairs = LanesOf(a) / 2;
  auto* type = llvm::FixedVectorType::get(ir.getInt32Ty(), pairs);
  if (target.architecture == Target::Architecture::kX86)
    return ir.CreateIntrinsic(type, ForSizeOf(kX86PairProducts, a), {a, b});
  const auto products = [&](unsigned first) {
    const auto half = llvm::createSequentialMask(first, pairs, 0);
    return ir.CreateIntrinsic(type, intrinsic::aarch64_neon_smull,
                              {ir.CreateShuffleVector(a, half), ir.CreateShuffleVector(b, half)});
  };
  return ir.CreateIntrinsic(type, intrinsic::aarch64_neon_addp, {products(0), products(pairs)});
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
  return ForEachRegister(ir, target, {table, indices}, [&](llvm::ArrayRef<Value*> parts) {
    const bool is_arm = target.architecture == Target::Architecture::kAArch64;
    return ir.CreateIntrinsic(
        parts[1]->getType(), is_arm ? intrinsic::aarch64_neon_tbl1 : ForSizeOf(kX86Lookups, parts[1]), parts);
  });
}

Value* EmitWideLookup(llvm::IRBuilder<>& ir, Value* table, Value* indices) {
  constexpr unsigned kLanes = 64;
  const unsigned lanes = LanesOf(indices);
  BITLATHE_CHECK(lanes <= kLanes);
  const auto slice = [&](Value* of, unsigned first, unsigned count, unsigned padding = 0) {
    return ir.CreateShuffleVector(of, llvm::createSequentialMask(first, count, padding));
  };
  Value* picks = ir.CreateFreeze(slice(indices, 0, lanes, kLanes - lanes));
  Value* found =
      LanesOf(table) == kLanes
          ? ir.CreateIntrinsic(picks->getType(), intrinsic::x86_avx512_permvar_qi_512, {table, picks})
          : ir.CreateIntrinsic(picks->getType(), intrinsic::x86_avx512_vpermi2var_qi_512,
                               {slice(table, 0, kLanes), picks, slice(table, kLanes, kLanes)});
  return slice(found, 0, lanes);
}

// The instruction takes each byte from any bit of its 64-bit lane, and wraps round.
Value* EmitByteShifts(llvm::IRBuilder<>& ir, const Target& target, Value* bytes,
                      const llvm::ConstantDataVector& counts, bool is_left) {
  std::vector<uint8_t> starts;
  std::vector<uint8_t> masks;
  for (unsigned lane = 0; lane < LanesOf(bytes); ++lane) {
    const uint64_t count = std::min<uint64_t>(counts.getElementAsInteger(lane), 8);
    starts.push_back((8 * lane + (is_left ? -count : count)) % 64);
    masks.push_back(is_left ? 0xFF << count : 0xFF >> count);
  }
  Value* windows = ForEachRegister(
      ir, target, {llvm::ConstantDataVector::get(ir.getContext(), starts), bytes},
      [&](llvm::ArrayRef<Value*> parts) {
        return ir.CreateIntrinsic(parts[1]->getType(), ForSizeOf(kX86Windows, parts[1]), parts);
      });
  return ir.CreateAnd(windows, llvm::ConstantDataVector::get(ir.getContext(), masks));
}

Value* EmitByteSums(llvm::IRBuilder<>& ir, const Target& target, Value* bytes) {
  return ForEachRegister(ir, target, {bytes},
                         [&](llvm::ArrayRef<Value*> parts) { return SumARegister(ir, target, parts[0]); });
}

Value* EmitPairProducts(llvm::IRBuilder<>& ir, const Target& target, Value* a, Value* b) {
  return ForEachRegister(ir, target, {a, b}, [&](llvm::ArrayRef<Value*> parts) {
    return PairProductsOfRegisters(ir, target, parts[0], parts[1]);
  });
}

Value* EmitX86Truncation(llvm::IRBuilder<>& ir, const Target& target, Value* floats) {
  return ForEachRegister(ir, target, {floats}, [&](llvm::ArrayRef<Value*> parts) -> Value* {
    auto* type = llvm::FixedVectorType::get(ir.getInt32Ty(), LanesOf(parts[0]));
    const intrinsic::ID id = ForSizeOf(kX86Truncations, parts[0]);
    if (id != kX86Truncations.back()) return ir.CreateIntrinsic(type, id, parts);
    constexpr int kCurrentRounding = 4;
    return ir.CreateIntrinsic(
        type, id,
        {parts[0], llvm::Constant::getNullValue(type), ir.getInt16(0xFFFF), ir.getInt32(kCurrentRounding)});
  });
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
