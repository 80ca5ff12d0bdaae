// The elementwise operations whose result is a formula of one or two values. Each row gives an operation
// its enumerator (op.h), its description (op.cc) and its reference meaning (eval/evaluate.cc):
//
//   BITLATHE_OP(enumerator, name, arity, operand types, result type, traits,
//               formula on integers and bools, formula on floats,
//               meaning)
//
// A formula sees the operands `a` and `b`, of C++ type `V`, and its value is converted to the result's
// type. 16-bit floats compute as `float`. `Raw(a)` is an integer's bits as an unsigned number, whose
// arithmetic wraps. `kNever` stands where the operand types leave no formula to give.

BITLATHE_OP(kNot, "not", 1, kBitTypes, kSame, kElementwise,
            a ^ static_cast<V>(-1), kNever,
            "Every bit inverted.")
BITLATHE_OP(kNeg, "neg", 1, kNumbers, kSame, kElementwise,
            0 - Raw(a), -a,
            "Negation. Integers wrap; a float's sign bit is inverted.")
BITLATHE_OP(kAbs, "abs", 1, kNumbers, kSame, kElementwise,
            a < 0 ? 0 - Raw(a) : Raw(a), std::abs(a),
            "Magnitude. The least signed integer is its own; a float's sign bit is cleared.")
BITLATHE_OP(kPopcount, "popcount", 1, kIntegers, kSame, kElementwise,
            std::popcount(Raw(a)), kNever,
            "The number of set bits.")
BITLATHE_OP(kLeadingZeros, "leading_zeros", 1, kIntegers, kSame, kElementwise,
            std::countl_zero(Raw(a)), kNever,
            "Clear bits above the highest set bit; the width for 0.")
BITLATHE_OP(kTrailingZeros, "trailing_zeros", 1, kIntegers, kSame, kElementwise,
            std::countr_zero(Raw(a)), kNever,
            "Clear bits below the lowest set bit; the width for 0.")
BITLATHE_OP(kReverseBits, "reverse_bits", 1, kIntegers, kSame, kElementwise,
            ReverseBits(Raw(a)), kNever,
            "The bits in reverse order.")
BITLATHE_OP(kByteSwap, "byteswap", 1, kIntegers, kSame, kElementwise,
            SwapBytes(Raw(a)), kNever,
            "The bytes in reverse order.")
BITLATHE_OP(kFloor, "floor", 1, kFloats, kSame, kElementwise,
            kNever, std::floor(a),
            "Rounds down.")
BITLATHE_OP(kCeil, "ceil", 1, kFloats, kSame, kElementwise,
            kNever, std::ceil(a),
            "Rounds up.")
BITLATHE_OP(kTrunc, "trunc", 1, kFloats, kSame, kElementwise,
            kNever, std::trunc(a),
            "Rounds towards zero.")
BITLATHE_OP(kRint, "rint", 1, kFloats, kSame, kElementwise,
            kNever, std::rint(a),
            "Rounds to nearest, ties to even.")
BITLATHE_OP(kSqrt, "sqrt", 1, kFloats, kSame, kElementwise,
            kNever, std::sqrt(a),
            "The correctly rounded square root.")
BITLATHE_OP(kAnd, "and", 2, kBitTypes, kSame, kMonoid,
            a & b, kNever,
            "Bitwise and.")
BITLATHE_OP(kOr, "or", 2, kBitTypes, kSame, kMonoid,
            a | b, kNever,
            "Bitwise or.")
BITLATHE_OP(kXor, "xor", 2, kBitTypes, kSame, kMonoid,
            a ^ b, kNever,
            "Bitwise exclusive or.")
BITLATHE_OP(kShl, "shl", 2, kIntegers, kSame, kElementwise,
            Raw(b) < kWidth<V> ? Raw(a) << b : 0, kNever,
            "Left shift. A count that is negative or at least the width gives 0.")
BITLATHE_OP(kShr, "shr", 2, kIntegers, kSame, kElementwise,
            ShiftRight(a, b), kNever,
            "Right shift, filling with the sign of a signed value. A count that is negative or at least the width leaves only the fill.")
BITLATHE_OP(kAdd, "add", 2, kNumbers, kSame, kMonoid,
            Raw(a) + Raw(b), a + b,
            "Sum. Integers wrap.")
BITLATHE_OP(kSub, "sub", 2, kNumbers, kSame, kElementwise,
            Raw(a) - Raw(b), a - b,
            "Difference. Integers wrap.")
BITLATHE_OP(kMul, "mul", 2, kNumbers, kSame, kMonoid,
            Bits{Raw(a)} * Raw(b), a * b,
            "Product. Integers wrap.")
BITLATHE_OP(kDiv, "div", 2, kFloats, kSame, kElementwise,
            kNever, a / b,
            "IEEE division.")
BITLATHE_OP(kFloorDiv, "floor_div", 2, kNumbers, kSame, kElementwise,
            FloorDivMod(a, b).quotient, FloorDivMod(a, b).quotient,
            "The quotient, rounded down. An integer over 0 gives 0, and the least integer over -1 gives itself. Floats follow NumPy's divmod.")
BITLATHE_OP(kMod, "mod", 2, kNumbers, kSame, kElementwise,
            FloorDivMod(a, b).remainder, FloorDivMod(a, b).remainder,
            "The remainder of floor_div, with the divisor's sign. An integer modulo 0 gives 0.")
BITLATHE_OP(kFmod, "fmod", 2, kNumbers, kSame, kElementwise,
            b == 0 || (b < 0 && b + 1 == 0) ? 0 : a % b, std::fmod(a, b),
            "The remainder of a division that truncates, with the dividend's sign. An integer modulo 0 gives 0.")
BITLATHE_OP(kPow, "pow", 2, kFloats, kSame, kElementwise,
            kNever, std::pow(a, b),
            "The C library's pow or powf.")
BITLATHE_OP(kMin, "min", 2, kNumbers, kSame, kMonoid,
            std::min(a, b), Minimum(a, b),
            "The lesser. NaN propagates, and -0 is below +0.")
BITLATHE_OP(kMax, "max", 2, kNumbers, kSame, kMonoid,
            std::max(a, b), Maximum(a, b),
            "The greater. NaN propagates, and -0 is below +0.")
BITLATHE_OP(kEq, "eq", 2, kNumbers, kBool, kSymmetric,
            a == b, a == b,
            "Equal; false for NaN.")
BITLATHE_OP(kNe, "ne", 2, kNumbers, kBool, kSymmetric,
            a != b, a != b,
            "Not equal; true for NaN.")
BITLATHE_OP(kLt, "lt", 2, kNumbers, kBool, kElementwise,
            a < b, a < b,
            "Less; false for NaN.")
BITLATHE_OP(kLe, "le", 2, kNumbers, kBool, kElementwise,
            a <= b, a <= b,
            "Less or equal; false for NaN.")
