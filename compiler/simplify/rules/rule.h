// Scalar rules, as data. The simplifier applies these tables and the tests prove them.
#pragma once

#include <string_view>
#include <vector>

#include "compiler/simplify/rules/term.h"

namespace bitlathe::rules {

// Which T, U and V a rule is for. One that the pattern does not mention is a bool.
using TypeCondition = bool (*)(DType t, DType u, DType v);

inline bool NoFloats(DType t, DType u, DType v) { return !IsFloat(t) && !IsFloat(u) && !IsFloat(v); }
inline bool AnyType(DType /*t*/, DType /*u*/, DType /*v*/) { return true; }
inline bool Integers(DType t, DType /*u*/, DType /*v*/) { return IsInteger(t); }
inline bool Signed(DType t, DType /*u*/, DType /*v*/) { return IsSigned(t); }
inline bool Unsigned(DType t, DType /*u*/, DType /*v*/) { return IsUnsigned(t); }

// `pattern` becomes `result` where `guard` holds. A commutative operation matches in either order.
struct Rule {
  Rule(std::string_view name, Term pattern, Term result, Term guard = yes, TypeCondition types = NoFloats);
  Rule(std::string_view name, Term pattern, Term result, TypeCondition types)
      : Rule(name, pattern, result, yes, types) {}

  std::string_view name;
  Term pattern;
  Term result;
  Term guard;
  TypeCondition types;
};

std::vector<Rule> BitwiseRules();
std::vector<Rule> ShiftRules();
std::vector<Rule> ArithmeticRules();
std::vector<Rule> ComparisonRules();
std::vector<Rule> CastRules();

// Every table. The first rule that matches is the one that fires.
const std::vector<Rule>& AllRules();

}  // namespace bitlathe::rules
