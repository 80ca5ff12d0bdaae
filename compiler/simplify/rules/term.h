// The language in which scalar rules are written: patterns, results and guards are all terms.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "compiler/ir/op.h"

namespace bitlathe::rules {

// A term's type. A match decides T, U and V; a literal takes the type of the term beside it.
enum class Type : uint8_t { kT, kU, kV, kBool, kInferred };
using Types = std::array<DType, 4>;  // What each stands for.

inline constexpr Type T = Type::kT;  // NOLINT(readability-identifier-naming)
inline constexpr Type U = Type::kU;  // NOLINT(readability-identifier-naming)
inline constexpr Type V = Type::kV;  // NOLINT(readability-identifier-naming)

struct Term {
  enum class Kind : uint8_t {
    kOperation,
    // Variables, numbered by `number`.
    kAnything,
    kVarying,   // Anything but a constant.
    kConstant,  // One element, alone or broadcast.
    // Literals.
    kNumber,
    kWidth,
    kLeast,
    kGreatest,
    // What the analysis knows of the variable that is the operand.
    kKnownZeros,
    kKnownOnes,
    kLow,
    kHigh,
    kFits,  // Whether its every value is a value of the type in `number`.
  };

  constexpr Term(int literal) : number(literal) {}  // NOLINT(google-explicit-constructor)
  constexpr Term(Kind kind, Type type, int number = 0) : kind(kind), type(type), number(number) {}

  std::span<const Term> operands() const { return {first_operand, arity}; }
  DType dtype(const Types& types) const { return types[static_cast<int>(type)]; }
  bool IsVariable() const { return kind >= Kind::kAnything && kind <= Kind::kConstant; }
  bool IsLiteral() const { return kind >= Kind::kNumber && kind <= Kind::kGreatest; }
  Bits LiteralValue(const Types& types) const;

  Kind kind = Kind::kNumber;
  Type type = Type::kInferred;
  Op op = Op::kConstant;
  uint8_t arity = 0;
  int number = 0;
  const Term* first_operand = nullptr;  // Terms are made once, for the tables, and never freed.
};

// NOLINTBEGIN(readability-identifier-naming): these read as algebra.
inline constexpr Term x{Term::Kind::kAnything, T, 0};
inline constexpr Term y{Term::Kind::kAnything, T, 1};
inline constexpr Term z{Term::Kind::kAnything, T, 2};
inline constexpr Term a{Term::Kind::kVarying, T, 3};
inline constexpr Term b{Term::Kind::kVarying, T, 4};
inline constexpr Term c{Term::Kind::kConstant, T, 5};
inline constexpr Term d{Term::Kind::kConstant, T, 6};
inline constexpr Term p{Term::Kind::kAnything, Type::kBool, 7};
inline constexpr Term q{Term::Kind::kAnything, Type::kBool, 8};
inline constexpr int kVariableCount = 9;

inline constexpr Term ones{-1};
inline constexpr Term width{Term::Kind::kWidth, Type::kInferred};
inline constexpr Term least{Term::Kind::kLeast, Type::kInferred};
inline constexpr Term greatest{Term::Kind::kGreatest, Type::kInferred};
inline constexpr Term yes{Term::Kind::kNumber, Type::kBool, 1};
inline constexpr Term no{Term::Kind::kNumber, Type::kBool, 0};
// NOLINTEND(readability-identifier-naming)

// Gives `type` to whatever part of the term has none yet.
Term WithType(Term term, Type type);
Term WithOperands(Term term, std::span<const Term> operands);

Term Apply(Op op, Term operand);
Term Apply(Op op, Term left, Term right);
Term Select(Term condition, Term if_true, Term if_false);
Term Cast(Type type, Term operand);
Term Bitcast(Type type, Term operand);

Term KnownZeros(Term variable);
Term KnownOnes(Term variable);
Term Low(Term variable);
Term High(Term variable);
Term Fits(Type type, Term variable);

inline Term operator~(Term term) { return Apply(Op::kNot, term); }
inline Term operator!(Term term) { return Apply(Op::kNot, term); }
inline Term operator-(Term term) { return Apply(Op::kNeg, term); }
inline Term operator&(Term left, Term right) { return Apply(Op::kAnd, left, right); }
inline Term operator|(Term left, Term right) { return Apply(Op::kOr, left, right); }
inline Term operator^(Term left, Term right) { return Apply(Op::kXor, left, right); }
inline Term operator&&(Term left, Term right) { return left & right; }
inline Term operator<<(Term left, Term right) { return Apply(Op::kShl, left, right); }
inline Term operator>>(Term left, Term right) { return Apply(Op::kShr, left, right); }
inline Term operator+(Term left, Term right) { return Apply(Op::kAdd, left, right); }
inline Term operator-(Term left, Term right) { return Apply(Op::kSub, left, right); }
inline Term operator*(Term left, Term right) { return Apply(Op::kMul, left, right); }
inline Term operator/(Term left, Term right) { return Apply(Op::kFloorDiv, left, right); }
inline Term operator%(Term left, Term right) { return Apply(Op::kMod, left, right); }
inline Term operator==(Term left, Term right) { return Apply(Op::kEq, left, right); }
inline Term operator!=(Term left, Term right) { return Apply(Op::kNe, left, right); }
inline Term operator<(Term left, Term right) { return Apply(Op::kLt, left, right); }
inline Term operator<=(Term left, Term right) { return Apply(Op::kLe, left, right); }
inline Term operator>(Term left, Term right) { return right < left; }
inline Term operator>=(Term left, Term right) { return right <= left; }
inline Term Abs(Term term) { return Apply(Op::kAbs, term); }
inline Term Min(Term left, Term right) { return Apply(Op::kMin, left, right); }
inline Term Max(Term left, Term right) { return Apply(Op::kMax, left, right); }

// The bits that may be set.
inline Term MaybeOnes(Term variable) { return ~KnownZeros(variable); }
inline Term InRange(Term count) { return count >= 0 && count < width; }
inline Term HasOneBit(Term term) { return Apply(Op::kPopcount, term) == 1; }
inline Term Log2(Term power_of_two) { return Apply(Op::kTrailingZeros, power_of_two); }

}  // namespace bitlathe::rules
