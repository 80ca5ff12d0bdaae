#include "compiler/codegen/op_emitter.h"

#include <llvm/IR/PatternMatch.h>

#include "compiler/codegen/byte_intrinsics.h"

namespace bitlathe {

using llvm::Value;
namespace intrinsic = llvm::Intrinsic;

llvm::FixedVectorType* OpEmitter::VectorType(DType dtype, unsigned lanes) const {
  llvm::Type* element = ir_.getIntNTy(BitWidth(dtype));
  if (dtype == DType::kFloat32) element = ir_.getFloatTy();
  if (dtype == DType::kFloat64) element = ir_.getDoubleTy();
  return llvm::FixedVectorType::get(element, lanes);
}

llvm::Type* OpEmitter::TypeLike(Value* value, DType dtype) const {
  return VectorType(dtype, llvm::cast<llvm::FixedVectorType>(value->getType())->getNumElements());
}

llvm::Constant* OpEmitter::Integer(Value* like, Bits bits) {
  return llvm::ConstantInt::get(like->getType(),
                                llvm::APInt(64, bits).trunc(like->getType()->getScalarSizeInBits()));
}

llvm::Constant* OpEmitter::Real(Value* like, double value) {
  return llvm::ConstantFP::get(like->getType(), value);
}

Value* OpEmitter::Choose(Value* condition, Value* if_true, Value* if_false) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(condition)) {
    if (constant->isAllOnesValue()) return if_true;
    if (constant->isNullValue()) return if_false;
  }
  // For Arm, LLVM turns `x > 0 ? x : 0` into fmaxnm, which gives NaN and not 0 for a signalling NaN. It
  // leaves a choice between integers alone.
  llvm::Type* type = if_true->getType();
  llvm::Type* chosen = target_.architecture == Target::Architecture::kAArch64
                           ? type->getWithNewType(ir_.getIntNTy(type->getScalarSizeInBits()))
                           : type;
  return ir_.CreateBitCast(
      ir_.CreateSelect(condition, ir_.CreateBitCast(if_true, chosen), ir_.CreateBitCast(if_false, chosen)),
      type);
}

Value* OpEmitter::Emit(Op op, DType type, llvm::ArrayRef<Value*> operands) {
  if (op == Op::kSelect) return Choose(operands[0], operands[1], operands[2]);
  if (op == Op::kMulAdd) {
    const bool is_half = ByteSize(type) == 2;
    std::vector<Value*> terms;
    for (Value* operand : operands) terms.push_back(is_half ? WidenToFloat32(operand, type) : operand);
    Value* result = ir_.CreateIntrinsic(intrinsic::fma, {terms[0]->getType()}, terms);
    return is_half ? Cast(result, DType::kFloat32, type) : result;
  }
  Value* a = operands.front();
  Value* b = operands.back();
  if (!IsFloat(type)) return EmitInteger(op, IsSigned(type), a, b);
  if (ByteSize(type) > 2) return EmitFloat(op, a, b);

  if (op == Op::kNeg) return ir_.CreateXor(a, Integer(a, SignBit(type)));
  if (op == Op::kAbs) return ir_.CreateAnd(a, Integer(a, SignBit(type) - 1));
  Value* result = EmitFloat(op, WidenToFloat32(a, type), WidenToFloat32(b, type));
  return Info(op).type_rule == TypeRule::kBool ? result : Cast(result, DType::kFloat32, type);
}

Value* OpEmitter::EmitInteger(Op op, bool is_signed, Value* a, Value* b) {
  switch (op) {
    case Op::kNot: return ir_.CreateNot(a);
    case Op::kNeg: return ir_.CreateNeg(a);
    case Op::kAbs: return is_signed ? ir_.CreateBinaryIntrinsic(intrinsic::abs, a, ir_.getFalse()) : a;
    case Op::kPopcount: return ir_.CreateUnaryIntrinsic(intrinsic::ctpop, a);
    case Op::kLeadingZeros: return ir_.CreateBinaryIntrinsic(intrinsic::ctlz, a, ir_.getFalse());
    case Op::kTrailingZeros: return ir_.CreateBinaryIntrinsic(intrinsic::cttz, a, ir_.getFalse());
    case Op::kReverseBits: return ReverseBits(a);
    case Op::kByteSwap:
      return a->getType()->isIntOrIntVectorTy(8) ? a : ir_.CreateUnaryIntrinsic(intrinsic::bswap, a);
    case Op::kAnd: return ir_.CreateAnd(a, b);
    case Op::kOr: return ir_.CreateOr(a, b);
    case Op::kXor: return ir_.CreateXor(a, b);
    case Op::kShl:
    case Op::kShr: return Shift(op, is_signed, a, b);
    case Op::kAdd: return ir_.CreateAdd(a, b);
    case Op::kSub: return ir_.CreateSub(a, b);
    case Op::kMul: return Multiply(a, b);
    case Op::kFloorDiv:
    case Op::kMod: return DivideIntegers(op, is_signed, a, b);
    case Op::kFmod: {
      Value* rest = DivideIntegers(Op::kMod, false, EmitInteger(Op::kAbs, is_signed, a, a),
                                   EmitInteger(Op::kAbs, is_signed, b, b));
      return is_signed ? Choose(ir_.CreateICmpSLT(a, Integer(a, 0)), ir_.CreateNeg(rest), rest) : rest;
    }
    case Op::kMin: return ir_.CreateBinaryIntrinsic(is_signed ? intrinsic::smin : intrinsic::umin, a, b);
    case Op::kMax: return ir_.CreateBinaryIntrinsic(is_signed ? intrinsic::smax : intrinsic::umax, a, b);
    case Op::kEq: return ir_.CreateICmpEQ(a, b);
    case Op::kNe: return ir_.CreateICmpNE(a, b);
    case Op::kLt: return is_signed ? ir_.CreateICmpSLT(a, b) : ir_.CreateICmpULT(a, b);
    case Op::kLe: return is_signed ? ir_.CreateICmpSLE(a, b) : ir_.CreateICmpULE(a, b);
    default: BITLATHE_UNREACHABLE();
  }
}

Value* OpEmitter::EmitFloat(Op op, Value* a, Value* b) {
  switch (op) {
    case Op::kNeg: return ir_.CreateFNeg(a);
    case Op::kAbs: return ir_.CreateUnaryIntrinsic(intrinsic::fabs, a);
    case Op::kFloor: return ir_.CreateUnaryIntrinsic(intrinsic::floor, a);
    case Op::kCeil: return ir_.CreateUnaryIntrinsic(intrinsic::ceil, a);
    case Op::kTrunc: return ir_.CreateUnaryIntrinsic(intrinsic::trunc, a);
    case Op::kRint: return ir_.CreateUnaryIntrinsic(intrinsic::nearbyint, a);
    case Op::kSqrt: return ir_.CreateUnaryIntrinsic(intrinsic::sqrt, a);
    case Op::kAdd: return ir_.CreateFAdd(a, b);
    case Op::kSub: return ir_.CreateFSub(a, b);
    case Op::kMul: return ir_.CreateFMul(a, b);
    case Op::kDiv: return ir_.CreateFDiv(a, b);
    case Op::kFloorDiv:
    case Op::kMod: return DivideFloats(op, a, b);
    case Op::kFmod: return ir_.CreateFRem(a, b);
    case Op::kPow: return ir_.CreateBinaryIntrinsic(intrinsic::pow, a, b);
    case Op::kMin: return ir_.CreateMinimum(a, b);
    case Op::kMax: return ir_.CreateMaximum(a, b);
    case Op::kEq: return ir_.CreateFCmpOEQ(a, b);
    case Op::kNe: return ir_.CreateFCmpUNE(a, b);
    case Op::kLt: return ir_.CreateFCmpOLT(a, b);
    case Op::kLe: return ir_.CreateFCmpOLE(a, b);
    default: BITLATHE_UNREACHABLE();
  }
}

// NEON cannot multiply 64-bit lanes, and LLVM would take each to a general register and back. By halves,
// a * b = a.low * b.low + ((a.low * b.high + a.high * b.low) << 32).
Value* OpEmitter::Multiply(Value* a, Value* b) {
  using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
  const unsigned lanes = llvm::cast<llvm::FixedVectorType>(a->getType())->getNumElements();
  const bool lacks_instruction = target_.architecture == Target::Architecture::kAArch64 && !target_.has_sve &&
                                 a->getType()->isIntOrIntVectorTy(64) && lanes > 1;
  const auto is_widened = [](Value* factor) { return match(factor, m_ZExtOrSExt(m_Value())); };
  const bool has_a_shorter_form = is_widened(a) || is_widened(b) || match(b, m_Power2());
  if (!lacks_instruction || has_a_shorter_form) return ir_.CreateMul(a, b);

  llvm::Type* halves = VectorType(DType::kUint32, 2 * lanes);
  std::vector<int> swapped(size_t{2} * lanes);
  for (int half = 0; half < swapped.size(); ++half) swapped[half] = half ^ 1;
  Value* crossed =
      ir_.CreateBitCast(ir_.CreateMul(ir_.CreateBitCast(a, halves),
                                      ir_.CreateShuffleVector(ir_.CreateBitCast(b, halves), swapped)),
                        a->getType());
  const auto low = [&](Value* factor) { return ir_.CreateAnd(factor, AllOnes(DType::kUint32)); };
  return ir_.CreateAdd(ir_.CreateShl(ir_.CreateAdd(crossed, ir_.CreateLShr(crossed, 32)), 32),
                       ir_.CreateMul(low(a), low(b)));
}

// On x86, LLVM 22 miscompiles llvm.bitreverse of a vector that was cast from a mask: it reverses the
// lanes too. The halves meet in an xor, since with an or LLVM could rebuild the intrinsic.
Value* OpEmitter::ReverseBits(Value* value) {
  if (target_.architecture == Target::Architecture::kAArch64)
    return ir_.CreateUnaryIntrinsic(intrinsic::bitreverse, value);
  value = EmitInteger(Op::kByteSwap, false, value, value);
  for (const int width : {4, 2, 1}) {
    Value* low_halves = Integer(value, ~Bits{0} / ((1 << width) + 1));
    Value* up = ir_.CreateShl(ir_.CreateAnd(value, low_halves), width);
    value = ir_.CreateXor(up, ir_.CreateAnd(ir_.CreateLShr(value, width), low_halves));
  }
  return value;
}

Value* OpEmitter::Shift(Op op, bool is_signed, Value* value, Value* count) {
  const unsigned width = value->getType()->getScalarSizeInBits();
  const auto* counts = llvm::dyn_cast<llvm::ConstantDataVector>(count);
  const bool shifts_bytes_apart =
      width == 8 && counts != nullptr && !counts->isSplat() && counts->getNumElements() >= kSectionBytes;
  if (shifts_bytes_apart && target_.vectors.has_byte_permutes && (op == Op::kShl || !is_signed))
    return EmitByteShifts(ir_, target_, value, *counts, op == Op::kShl);
  Value* in_range = ir_.CreateICmpULT(count, Integer(count, width));
  if (op == Op::kShr && is_signed)
    return ir_.CreateAShr(value, Choose(in_range, count, Integer(count, width - 1)));
  return Choose(in_range, op == Op::kShl ? ir_.CreateShl(value, count) : ir_.CreateLShr(value, count),
                Integer(value, 0));
}

// `b` is neither 0 nor -1.
Value* OpEmitter::TruncatedQuotient(bool is_signed, Value* a, Value* b) {
  const auto bytes = static_cast<int>(a->getType()->getScalarSizeInBits() / 8);
  if (bytes == 8 || llvm::isa<llvm::Constant>(b))
    return is_signed ? ir_.CreateSDiv(a, b) : ir_.CreateUDiv(a, b);
  // Vectors cannot divide integers, but a float with twice the bits never rounds across a whole number.
  const DType type = is_signed ? SignedOfSize(bytes) : UnsignedOfSize(bytes);
  const DType real = bytes == 4 ? DType::kFloat64 : DType::kFloat32;
  Value* quotient = ir_.CreateFDiv(Cast(a, type, real), Cast(b, type, real));
  return is_signed ? ir_.CreateFPToSI(quotient, a->getType()) : ir_.CreateFPToUI(quotient, a->getType());
}

Value* OpEmitter::DivideIntegers(Op op, bool is_signed, Value* a, Value* b) {
  Value* zero = Integer(a, 0);
  Value* by_zero = ir_.CreateICmpEQ(b, zero);
  Value* by_minus_one = is_signed ? ir_.CreateICmpEQ(b, Integer(b, ~Bits{0})) : by_zero;
  Value* divisor = Choose(ir_.CreateOr(by_zero, by_minus_one), Integer(b, 1), b);
  Value* quotient = TruncatedQuotient(is_signed, a, divisor);
  Value* remainder = ir_.CreateSub(a, ir_.CreateMul(quotient, divisor));
  if (is_signed) {
    Value* rounded_up = ir_.CreateAnd(ir_.CreateICmpNE(remainder, zero),
                                      ir_.CreateICmpSLT(ir_.CreateXor(remainder, divisor), zero));
    quotient = Choose(by_minus_one, ir_.CreateNeg(a),
                      ir_.CreateAdd(quotient, ir_.CreateSExt(rounded_up, a->getType())));
    remainder = ir_.CreateAdd(remainder, Choose(rounded_up, divisor, zero));
  }
  return op == Op::kMod ? remainder : Choose(by_zero, zero, quotient);
}

Value* OpEmitter::DivideFloats(Op op, Value* a, Value* b) {
  Value* zero = Real(a, 0);
  Value* remainder = ir_.CreateFRem(a, b);
  Value* is_exact = ir_.CreateFCmpOEQ(remainder, zero);
  Value* signs_differ = ir_.CreateXor(ir_.CreateFCmpOLT(b, zero), ir_.CreateFCmpOLT(remainder, zero));
  if (op == Op::kMod) {
    return Choose(is_exact, ir_.CreateCopySign(zero, b),
                  Choose(signs_differ, ir_.CreateFAdd(remainder, b), remainder));
  }
  Value* one = Real(a, 1);
  Value* quotient = ir_.CreateFDiv(ir_.CreateFSub(a, remainder), b);
  quotient =
      Choose(ir_.CreateAnd(signs_differ, ir_.CreateNot(is_exact)), ir_.CreateFSub(quotient, one), quotient);
  // The division may have landed just below the whole number that it stands for.
  Value* whole = ir_.CreateUnaryIntrinsic(intrinsic::floor, quotient);
  whole = Choose(ir_.CreateFCmpOGT(ir_.CreateFSub(quotient, whole), Real(a, 0.5)), ir_.CreateFAdd(whole, one),
                 whole);
  Value* plain = ir_.CreateFDiv(a, b);
  whole = Choose(ir_.CreateFCmpOEQ(quotient, zero), ir_.CreateCopySign(zero, plain), whole);
  return Choose(ir_.CreateFCmpOEQ(b, zero), plain, whole);
}

}  // namespace bitlathe
