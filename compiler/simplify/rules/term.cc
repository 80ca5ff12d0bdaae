#include "compiler/simplify/rules/term.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <vector>

namespace bitlathe::rules {
namespace {

using Kind = Term::Kind;

Term Operation(Op op, Type type, std::span<const Term> operands) {
  Term term(Kind::kOperation, type);
  term.op = op;
  return WithOperands(term, operands);
}

Term Fact(Kind kind, const Term& variable) { return WithOperands({kind, variable.type}, {&variable, 1}); }

Type CommonType(const Term& left, const Term& right) {
  return left.type == Type::kInferred ? right.type : left.type;
}

}  // namespace

Bits Term::LiteralValue(const Types& types) const {
  const DType own = dtype(types);
  const Bits lowest = IsSigned(own) ? SignBit(own) : 0;
  switch (kind) {
    case Kind::kWidth: return BitWidth(own);
    case Kind::kLeast: return lowest;
    case Kind::kGreatest: return lowest ^ AllOnes(own);
    default: return static_cast<Bits>(number) & AllOnes(own);
  }
}

Term WithOperands(Term term, std::span<const Term> operands) {
  static std::mutex mutex;
  static auto& storage = *new std::deque<std::vector<Term>>;
  const std::scoped_lock lock(mutex);
  term.first_operand = storage.emplace_back(operands.begin(), operands.end()).data();
  term.arity = operands.size();
  return term;
}

Term WithType(Term term, Type type) {
  if (term.type != Type::kInferred) return term;
  term.type = type;
  if (term.arity == 0) return term;
  std::vector<Term> operands;
  for (const Term& operand : term.operands()) operands.push_back(WithType(operand, type));
  return WithOperands(term, operands);
}

Term Apply(Op op, Term operand) { return Operation(op, operand.type, {&operand, 1}); }

Term Apply(Op op, Term left, Term right) {
  const Type type = CommonType(left, right);
  return Operation(op, Info(op).type_rule == TypeRule::kBool ? Type::kBool : type,
                   std::array{WithType(left, type), WithType(right, type)});
}

Term Select(Term condition, Term if_true, Term if_false) {
  const Type type = CommonType(if_true, if_false);
  return Operation(Op::kSelect, type,
                   std::array{condition, WithType(if_true, type), WithType(if_false, type)});
}

Term Cast(Type type, Term operand) { return Operation(Op::kCast, type, {&operand, 1}); }
Term Bitcast(Type type, Term operand) { return Operation(Op::kBitcast, type, {&operand, 1}); }

Term KnownZeros(Term variable) { return Fact(Kind::kKnownZeros, variable); }
Term KnownOnes(Term variable) { return Fact(Kind::kKnownOnes, variable); }
Term Low(Term variable) { return Fact(Kind::kLow, variable); }
Term High(Term variable) { return Fact(Kind::kHigh, variable); }

Term Fits(Type type, Term variable) {
  return WithOperands({Kind::kFits, Type::kBool, static_cast<int>(type)}, {&variable, 1});
}

}  // namespace bitlathe::rules
