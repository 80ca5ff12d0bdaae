// Conversions between element types.
#include <cmath>

#include "compiler/codegen/byte_intrinsics.h"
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
  if (to == DType::kBfloat16) {
    const bool fits_float32 = from == DType::kFloat32 || ByteSize(from) < 4;
    return RoundToBfloat16(fits_float32 ? Cast(value, from, DType::kFloat32)
                                        : RoundToOddFloat32(RoundToOddFloat64(value, from)));
  }
  if (to == DType::kFloat16) {
    // An integer that float32 rounds is infinite as a float16 anyway.
    return RoundToFloat16(from == DType::kFloat64 ? RoundToOddFloat32(value)
                                                  : Cast(value, from, DType::kFloat32));
  }
  if (to == DType::kBool)
    return IsFloat(from) ? ir_.CreateFCmpUNE(value, Real(value, 0)) : ir_.CreateIsNotNull(value);
  llvm::Type* type = TypeLike(value, to);
  if (IsFloat(from)) return IsFloat(to) ? ir_.CreateFPCast(value, type) : FloatToInteger(value, to);
  if (!IsFloat(to)) return ir_.CreateIntCast(value, type, IsSigned(from));
  if (ByteSize(from) < 4) return ir_.CreateSIToFP(Cast(value, from, DType::kInt32), type);
  return IsSigned(from) ? ir_.CreateSIToFP(value, type) : ir_.CreateUIToFP(value, type);
}

// What x86's instruction gives: the least integer for NaN and for a value that does not fit. LLVM's own
// cast is poison there, so it never sees such a value.
Value* OpEmitter::TruncateOrLeast(Value* value, DType to) {
  const auto* type = llvm::cast<llvm::FixedVectorType>(value->getType());
  if (target_.architecture == Target::Architecture::kX86 && to == DType::kInt32 &&
      type->getElementType()->isFloatTy() && type->getNumElements() >= 4)
    return EmitX86Truncation(ir_, target_, value);
  const double limit = std::ldexp(1.0, BitWidth(to) - 1);
  Value* fits = ir_.CreateFCmpOLT(EmitFloat(Op::kAbs, value, value), Real(value, limit));
  return ir_.CreateFPToSI(Choose(fits, value, Real(value, -limit)), TypeLike(value, to));
}

Value* OpEmitter::FloatToInteger(Value* value, DType to) {
  if (to == DType::kInt64) return TruncateOrLeast(value, to);
  if (to == DType::kUint64) {
    Value* is_high = ir_.CreateFCmpOGE(value, Real(value, 0x1p63));
    Value* low =
        TruncateOrLeast(Choose(is_high, ir_.CreateFSub(value, Real(value, 0x1p63)), value), DType::kInt64);
    return ir_.CreateXor(low, Choose(is_high, Integer(low, SignBit(to)), Integer(low, 0)));
  }
  if (to == DType::kUint32) {
    // The low half of the int64. Few processors convert vectors to int64, so the high half is taken off
    // first.
    Value* fits = ir_.CreateFCmpOLT(EmitFloat(Op::kAbs, value, value), Real(value, 0x1p63));
    value = Choose(fits, EmitFloat(Op::kTrunc, value, value), Real(value, 0));
    Value* scaled = ir_.CreateFMul(value, Real(value, 0x1p-32));
    value = ir_.CreateFSub(value, ir_.CreateFMul(EmitFloat(Op::kRint, scaled, scaled), Real(value, 0x1p32)));
  }
  return ir_.CreateTrunc(TruncateOrLeast(value, DType::kInt32), TypeLike(value, to));
}

Value* OpEmitter::WidenToFloat32(Value* bits, DType from) {
  llvm::Type* real = TypeLike(bits, DType::kFloat32);
  if (from == DType::kFloat16 && target_.converts_float16) {
    // For AArch64, LLVM 19 crashes on widening a vector of one lane, and LLVM 22 on a scalar that was two
    // bytes.
    if (bits->getType() == VectorType(from, 1)) {
      Value* four = WidenToFloat32(ir_.CreateShuffleVector(bits, {0, 0, 0, 0}), from);
      return ir_.CreateShuffleVector(four, llvm::ArrayRef<int>{0});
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

// Only a 64-bit integer can be too long for a float64. Its lowest bits become one that is set if any was.
Value* OpEmitter::RoundToOddFloat64(Value* value, DType from) {
  Value* nearest = Cast(value, from, DType::kFloat64);
  if (IsFloat(from) || ByteSize(from) < 8) return nearest;
  constexpr Bits kBelowFloat64 = 0x7FF;
  Value* carry = ir_.CreateAdd(ir_.CreateAnd(value, kBelowFloat64), Integer(value, kBelowFloat64));
  Value* shortened = ir_.CreateAnd(ir_.CreateOr(value, carry), ~kBelowFloat64);
  Value* is_long = ir_.CreateFCmpOGE(EmitFloat(Op::kAbs, nearest, nearest), Real(nearest, 0x1p53));
  return Choose(is_long, Cast(shortened, from, DType::kFloat64), nearest);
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
