// Conversions between element types.
#include <cmath>

#include "compiler/codegen/op_emitter.h"

namespace bitlathe {
namespace {

using llvm::Value;

constexpr Bits kFloat32Infinity = 0x7F80'0000;
constexpr int kFloat16Shift = 13;  // From its mantissa to float32's.

}  // namespace

Value* OpEmitter::Cast(Value* value, DType from, DType to) {
  if (from == to) return value;
  if (IsFloat(from) && ByteSize(from) == 2) return Cast(WidenToFloat32(value, from), DType::kFloat32, to);
  if (to == DType::kBfloat16) return RoundToBfloat16(Cast(value, from, DType::kFloat32));
  if (to == DType::kFloat16) {
    // An integer that float32 rounds is infinite as a float16 anyway.
    return RoundToFloat16(from == DType::kFloat64 ? RoundToOddFloat32(value)
                                                  : Cast(value, from, DType::kFloat32));
  }
  if (to == DType::kBool)
    return IsFloat(from) ? ir_.CreateFCmpUNE(value, Real(value, 0)) : ir_.CreateIsNotNull(value);
  llvm::Type* type = TypeLike(value, to);
  if (IsFloat(from)) return IsFloat(to) ? ir_.CreateFPCast(value, type) : FloatToInteger(value, from, to);
  if (!IsFloat(to)) return ir_.CreateIntCast(value, type, IsSigned(from));
  if (ByteSize(from) < 4) return ir_.CreateSIToFP(Cast(value, from, DType::kInt32), type);
  return IsSigned(from) ? ir_.CreateSIToFP(value, type) : ir_.CreateUIToFP(value, type);
}

// LLVM's saturating cast does this too, but one lane at a time on x86.
Value* OpEmitter::FloatToInteger(Value* value, DType from, DType to) {
  const double limit = std::ldexp(1.0, BitWidth(to) - (IsSigned(to) ? 1 : 0));
  Value* least = Real(value, IsSigned(to) ? -limit : 0);
  if (IsSigned(to)) value = Choose(ir_.CreateFCmpUNO(value, value), Real(value, 0), value);
  value = Choose(ir_.CreateFCmpOGT(value, least), value, least);

  llvm::Type* type = TypeLike(value, to);
  const bool holds_the_greatest = ByteSize(to) < ByteSize(from);
  if (holds_the_greatest) {
    Value* greatest = Real(value, limit - 1);
    value = Choose(ir_.CreateFCmpOLT(value, greatest), value, greatest);
  }
  if (ByteSize(to) < 4) return ir_.CreateTrunc(ir_.CreateFPToSI(value, TypeLike(value, DType::kInt32)), type);
  Value* integer = IsSigned(to) ? ir_.CreateFPToSI(value, type) : ir_.CreateFPToUI(value, type);
  if (holds_the_greatest) return integer;
  return Choose(ir_.CreateFCmpOLT(value, Real(value, limit)), integer,
                Integer(integer, RightIdentity(Op::kMin, to).value()));
}

Value* OpEmitter::WidenToFloat32(Value* bits, DType from) {
  llvm::Type* real = TypeLike(bits, DType::kFloat32);
  if (from == DType::kFloat16 && target_.converts_float16) {
    // LLVM 19 crashes on widening a vector of one lane for AArch64.
    if (bits->getType() == VectorType(from, 1)) {
      Value* scalar = ir_.CreateBitCast(bits, ir_.getHalfTy());
      return ir_.CreateBitCast(ir_.CreateFPExt(scalar, ir_.getFloatTy()), real);
    }
    return ir_.CreateFPExt(ir_.CreateBitCast(bits, bits->getType()->getWithNewType(ir_.getHalfTy())), real);
  }
  Value* wide = ir_.CreateZExt(bits, TypeLike(bits, DType::kUint32));
  if (from == DType::kBfloat16) return ir_.CreateBitCast(ir_.CreateShl(wide, 16), real);

  // Moved into place, the bits are the value times 2^-112, subnormals included.
  Value* magnitude = ir_.CreateAnd(wide, 0x7FFF);
  Value* scaled = ir_.CreateBitCast(ir_.CreateShl(magnitude, kFloat16Shift), real);
  Value* result = ir_.CreateBitCast(ir_.CreateFMul(scaled, Real(scaled, 0x1p112)), wide->getType());
  result = Choose(ir_.CreateICmpSGT(magnitude, Integer(wide, 0x7BFF)), ir_.CreateOr(result, kFloat32Infinity),
                  result);
  return ir_.CreateBitCast(ir_.CreateOr(result, ir_.CreateShl(ir_.CreateXor(wide, magnitude), 16)), real);
}

Value* OpEmitter::RoundToFloat16(Value* float32) {
  llvm::Type* narrow = TypeLike(float32, DType::kFloat16);
  if (target_.converts_float16) {
    return ir_.CreateBitCast(ir_.CreateFPTrunc(float32, narrow->getWithNewType(ir_.getHalfTy())), narrow);
  }
  Value* bits = ir_.CreateBitCast(float32, TypeLike(float32, DType::kUint32));
  Value* magnitude = ir_.CreateAnd(bits, 0x7FFF'FFFF);
  const auto exceeds = [&](Bits bound) { return ir_.CreateICmpSGT(magnitude, Integer(bits, bound)); };

  // Near 0.5 a float32's last place is the least float16, so adding 0.5 rounds a subnormal.
  constexpr Bits kOneHalf = 0x3F00'0000;
  Value* aligned = ir_.CreateFAdd(ir_.CreateBitCast(magnitude, float32->getType()), Real(float32, 0.5));
  Value* subnormal = ir_.CreateSub(ir_.CreateBitCast(aligned, bits->getType()), Integer(bits, kOneHalf));

  constexpr Bits kRebias = Bits{112} << 23;
  Value* is_odd = ir_.CreateAnd(ir_.CreateLShr(magnitude, kFloat16Shift), 1);
  Value* rounded = ir_.CreateAdd(ir_.CreateAdd(magnitude, is_odd), Integer(bits, 0xFFF - kRebias));
  Value* normal = ir_.CreateLShr(rounded, kFloat16Shift);

  constexpr Bits kLeastNormal = 0x3880'0000;
  constexpr Bits kOverflow = 0x4780'0000;
  Value* result = Choose(exceeds(kLeastNormal - 1), normal, subnormal);
  result = Choose(exceeds(kOverflow - 1), Integer(bits, 0x7C00), result);
  result =
      Choose(exceeds(kFloat32Infinity),
             ir_.CreateOr(ir_.CreateAnd(ir_.CreateLShr(magnitude, kFloat16Shift), 0x3FF), 0x7E00), result);
  return ir_.CreateTrunc(ir_.CreateOr(result, ir_.CreateLShr(ir_.CreateXor(bits, magnitude), 16)), narrow);
}

Value* OpEmitter::RoundToBfloat16(Value* float32) {
  Value* bits = ir_.CreateBitCast(float32, TypeLike(float32, DType::kUint32));
  Value* is_odd = ir_.CreateAnd(ir_.CreateLShr(bits, 16), 1);
  Value* rounded = ir_.CreateAdd(ir_.CreateAdd(bits, is_odd), Integer(bits, 0x7FFF));
  Value* quiet_nan = ir_.CreateOr(bits, 0x40'0000);
  Value* result = Choose(ir_.CreateFCmpUNO(float32, float32), quiet_nan, rounded);
  return ir_.CreateTrunc(ir_.CreateLShr(result, 16), TypeLike(float32, DType::kBfloat16));
}

// Truncates, and sets the last bit if that lost anything. Rounding this again is rounding once.
Value* OpEmitter::RoundToOddFloat32(Value* float64) {
  Value* nearest = ir_.CreateFPTrunc(float64, TypeLike(float64, DType::kFloat32));
  Value* back = ir_.CreateFPExt(nearest, float64->getType());
  Value* bits = ir_.CreateBitCast(nearest, TypeLike(nearest, DType::kUint32));
  Value* overshot = ir_.CreateFCmpOGT(EmitFloat(Op::kAbs, back, back), EmitFloat(Op::kAbs, float64, float64));
  bits = ir_.CreateAdd(bits, ir_.CreateSExt(overshot, bits->getType()));
  bits = ir_.CreateOr(bits, ir_.CreateZExt(ir_.CreateFCmpONE(back, float64), bits->getType()));
  return ir_.CreateBitCast(bits, nearest->getType());
}

}  // namespace bitlathe
