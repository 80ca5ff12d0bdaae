// Chains of conversions. The operand has type T, and goes to U and then to V.
#include "compiler/simplify/rules/rule.h"

namespace bitlathe::rules {
namespace {

bool SameType(DType t, DType u, DType /*v*/) { return t == u; }
bool BetweenIntegers(DType t, DType u, DType /*v*/) { return IsInteger(t) && IsInteger(u); }
bool FirstNoFloats(DType t, DType u, DType /*v*/) { return !IsFloat(t) && !IsFloat(u); }

bool Truncates(DType from, DType to) {
  return IsInteger(from) && IsInteger(to) && ByteSize(to) <= ByteSize(from);
}
bool FirstTruncates(DType t, DType u, DType /*v*/) { return Truncates(t, u); }
bool SecondTruncates(DType t, DType u, DType v) { return IsInteger(t) && Truncates(u, v); }

// Each float type has the precision for every integer of half its width.
bool ByExactFloat(DType t, DType u, DType /*v*/) {
  return !IsFloat(t) && IsFloat(u) && ByteSize(t) < ByteSize(u);
}
bool ByExactFloatToFloat(DType t, DType u, DType v) { return ByExactFloat(t, u, v) && IsFloat(v); }
bool ByExactFloatToInteger(DType t, DType u, DType v) { return ByExactFloat(t, u, v) && !IsFloat(v); }

// A chain that narrows again stays, because it makes a signalling NaN quiet.
bool ByWiderFloat(DType t, DType u, DType v) {
  return IsFloat(t) && IsFloat(u) && ByteSize(t) < ByteSize(u) && (!IsFloat(v) || v == DType::kFloat64);
}

}  // namespace

std::vector<Rule> CastRules() {
  // clang-format off
  return {
    {"cast-to-same",    Cast(U, x),                x,             SameType},
    {"cast-to-bool",    Cast(Type::kBool, x), x != 0,        Integers},
    {"bitcast-to-same", Bitcast(U, x),             x,             SameType},
    {"bitcast-integer", Bitcast(U, x),             Cast(U, x),    BetweenIntegers},
    {"bitcast-bitcast", Bitcast(V, Bitcast(U, x)), Bitcast(V, x), AnyType},

    // The first cast keeps the value, or at least the bits that the second keeps.
    {"cast-of-lossless",       Cast(V, Cast(U, x)), Cast(V, x), Fits(U, x), FirstNoFloats},
    {"truncate-cast",          Cast(V, Cast(U, x)), Cast(V, x), SecondTruncates},
    {"float-of-exact-float",   Cast(V, Cast(U, x)), Cast(V, x), ByExactFloatToFloat},
    {"cast-of-wider-float",    Cast(V, Cast(U, x)), Cast(V, x), ByWiderFloat},
    {"integer-of-exact-float", Cast(V, Cast(U, x)), Cast(V, x), Fits(V, x), ByExactFloatToInteger},

    {"truncate-mask", Cast(U, x & c), Cast(U, x), Cast(U, c) == ones, FirstTruncates},

    {"bool-is-set",   Cast(T, p) != 0, p,  Integers},
    {"bool-is-clear", Cast(T, p) == 0, !p, Integers},
    {"bool-is-one",   Cast(T, p) == 1, p,  Integers},
  };
  // clang-format on
}

}  // namespace bitlathe::rules
