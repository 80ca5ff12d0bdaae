#include "tests/simplify/prover.h"

#include <algorithm>
#include <array>

#include "compiler/base/status.h"

namespace bitlathe {
namespace {

using rules::Rule;
using rules::Term;
using rules::Types;
using Kind = Term::Kind;
using z3::expr;

expr AsBit(const expr& truth) { return ite(truth, truth.ctx().bv_val(1, 1), truth.ctx().bv_val(0, 1)); }
expr Less(DType type, const expr& a, const expr& b) { return IsSigned(type) ? slt(a, b) : ult(a, b); }
expr IsNegative(DType type, const expr& a) { return IsSigned(type) ? slt(a, 0) : a.ctx().bool_val(false); }
expr Magnitude(DType type, const expr& a) { return ite(IsNegative(type, a), -a, a); }

expr Resized(DType from, const expr& a, int width) {
  if (width <= BitWidth(from)) return a.extract(width - 1, 0);
  return IsSigned(from) ? sext(a, width - BitWidth(from)) : zext(a, width - BitWidth(from));
}

expr Reversed(const expr& a, int width, int group) {
  expr reversed = a.extract(group - 1, 0);
  for (int at = group; at < width; at += group) reversed = concat(reversed, a.extract(at + group - 1, at));
  return reversed;
}

expr TrailingZeros(const expr& a, int width) {
  expr count = a.ctx().bv_val(width, width);
  for (int bit = width - 1; bit >= 0; --bit)
    count = ite(a.extract(bit, bit) == 1, a.ctx().bv_val(bit, width), count);
  return count;
}

expr Popcount(const expr& a, int width) {
  if (width == 1) return a;
  const int half = width / 2;
  return zext(Popcount(a.extract(width - 1, half), half), half) +
         zext(Popcount(a.extract(half - 1, 0), half), half);
}

// By division of the magnitudes. The case of a small dividend is spelled out to spare the solver a divider.
expr DivisionResult(Op op, DType type, const expr& a, const expr& b) {
  const expr dividend = Magnitude(type, a);
  const expr divisor = Magnitude(type, b);
  const expr rest = ite(ult(dividend, divisor), dividend, urem(dividend, divisor));
  if (op == Op::kFmod) return ite(b == 0, b, ite(IsNegative(type, a), -rest, rest));
  const expr opposite = IsNegative(type, a) != IsNegative(type, b);
  const expr quotient = udiv(dividend, divisor);
  const expr remainder = ite(opposite && rest != 0, divisor - rest, rest);
  return ite(b == 0, b,
             op == Op::kMod ? ite(IsNegative(type, b), -remainder, remainder)
                            : ite(opposite, ite(rest == 0, -quotient, ~quotient), quotient));
}

bool Mentions(const Term& term, auto predicate) {
  return predicate(term) ||
         std::ranges::any_of(term.operands(), [&](const Term& each) { return Mentions(each, predicate); });
}

// A fact is any value that is true of its variable.
class Encoder {
 public:
  Encoder(z3::context& context, const Types& types)
      : context_(context), types_(types), assumed_(context.bool_val(true)) {}

  const expr& assumed() const { return assumed_; }

  expr Encode(const Term& term) {
    const DType type = term.dtype(types_);
    if (term.IsLiteral()) return context_.bv_val(term.LiteralValue(types_), BitWidth(type));
    if (term.IsVariable())
      return context_.bv_const(std::string(1, "xyzabcdpq"[term.number]).c_str(), BitWidth(type));
    std::vector<expr> operands;
    for (const Term& operand : term.operands()) operands.push_back(Encode(operand));
    const DType operand_type = term.operands().back().dtype(types_);
    if (term.kind == Kind::kOperation) return ModelOf(term.op, type, operand_type, operands);

    const expr& of = operands[0];
    const std::string name =
        fmt::format("{}.fact{}.{}", of.to_string(), static_cast<int>(term.kind), term.number);
    const expr fact = context_.bv_const(name.c_str(), BitWidth(type));
    assumed_ = assumed_ && IsTrueOf(term, fact, of, operand_type);
    return fact;
  }

 private:
  expr IsTrueOf(const Term& term, const expr& fact, const expr& value, DType type) const {
    switch (term.kind) {
      case Kind::kKnownZeros: return (value & fact) == 0;
      case Kind::kKnownOnes: return (~value & fact) == 0;
      case Kind::kLow: return !Less(type, value, fact);
      case Kind::kHigh: return !Less(type, fact, value);
      default: {
        const DType other = types_[term.number];
        return fact == 0 ||
               Resized(type, value, 65) == Resized(other, Resized(type, value, BitWidth(other)), 65);
      }
    }
  }

  z3::context& context_;
  Types types_;
  expr assumed_;
};

// A product with a power of two is a shift. The solver needs that spelled out to compare the two.
Term WithShiftsAsProducts(const Term& term) {
  std::vector<Term> operands;
  for (const Term& operand : term.operands()) operands.push_back(WithShiftsAsProducts(operand));
  if (term.kind == Kind::kOperation && term.op == Op::kShl) return operands[0] * (1 << operands[1]);
  return operands.empty() ? term : WithOperands(term, operands);
}

struct Cases {
  expr variable;
  std::vector<expr> values;
};

// Tries each listed value of each variable, and then all the others at once.
std::optional<std::string> SatisfyByCases(Prover& prover, expr formula, std::span<const Cases> splits) {
  if (splits.empty()) return prover.Satisfy(formula);
  z3::expr_vector from(prover.context());
  from.push_back(splits[0].variable);
  expr others = formula;
  for (const expr& value : splits[0].values) {
    z3::expr_vector to(prover.context());
    to.push_back(value);
    if (const std::optional<std::string> found =
            SatisfyByCases(prover, formula.substitute(from, to), splits.subspan(1))) {
      return fmt::format("(define-fun {} {})\n{}", from[0].to_string(), value.to_string(), *found);
    }
    others = others && from[0] != value;
  }
  return prover.Satisfy(others);
}

}  // namespace

expr ModelOf(Op op, DType result_type, DType operand_type, const std::vector<expr>& operands) {
  const DType type = operand_type;
  const int width = BitWidth(type);
  const expr& a = operands.front();
  const expr& b = operands.back();
  switch (op) {
    case Op::kCast:
      return result_type == DType::kBool ? AsBit(a != 0) : Resized(type, a, BitWidth(result_type));
    case Op::kBitcast: return a;
    case Op::kNot: return ~a;
    case Op::kNeg: return -a;
    case Op::kAbs: return Magnitude(type, a);
    case Op::kPopcount: return Popcount(a, width);
    case Op::kLeadingZeros: return TrailingZeros(Reversed(a, width, 1), width);
    case Op::kTrailingZeros: return TrailingZeros(a, width);
    case Op::kReverseBits: return Reversed(a, width, 1);
    case Op::kByteSwap: return Reversed(a, width, 8);
    case Op::kAnd: return a & b;
    case Op::kOr: return a | b;
    case Op::kXor: return a ^ b;
    case Op::kShl: return shl(a, b);
    case Op::kShr:
      return lshr(Resized(type, a, 2 * width),
                  zext(ite(ult(b, width), b, a.ctx().bv_val(width, width)), width))
          .extract(width - 1, 0);
    case Op::kAdd: return a + b;
    case Op::kSub: return a - b;
    case Op::kMul: return a * b;
    case Op::kFloorDiv:
    case Op::kMod:
    case Op::kFmod: return DivisionResult(op, type, a, b);
    case Op::kMin: return ite(Less(type, a, b), a, b);
    case Op::kMax: return ite(Less(type, a, b), b, a);
    case Op::kEq: return AsBit(a == b);
    case Op::kNe: return AsBit(a != b);
    case Op::kLt: return AsBit(Less(type, a, b));
    case Op::kLe: return AsBit(!Less(type, b, a));
    case Op::kSelect: return ite(a == 1, operands[1], operands[2]);
    default: BITLATHE_UNREACHABLE();
  }
}

bool IsWellTyped(const Term& term, const Types& types) {
  if (term.kind != Kind::kOperation) return true;
  const DType operand_type = term.operands().back().dtype(types);
  if (term.op == Op::kBitcast && BitWidth(operand_type) != BitWidth(term.dtype(types))) return false;
  return Contains(Info(term.op).operand_types, operand_type) &&
         std::ranges::all_of(term.operands(),
                             [&](const Term& operand) { return IsWellTyped(operand, types); });
}

std::vector<Types> TypesOf(const Rule& rule) {
  const auto choices = [&](rules::Type type) {
    const bool mentioned = Mentions(rule.pattern, [&](const Term& term) { return term.type == type; });
    return std::span(kAllDTypes).first(mentioned ? kAllDTypes.size() : 1);
  };
  std::vector<Types> all;
  for (DType t : choices(rules::T)) {
    for (DType u : choices(rules::U)) {
      for (DType v : choices(rules::V)) {
        const Types types = {t, u, v, DType::kBool};
        if (rule.types(t, u, v) && IsWellTyped(rule.pattern, types)) all.push_back(types);
      }
    }
  }
  return all;
}

bool InvolvesFloats(const Types& types) { return std::ranges::any_of(types, IsFloat); }

std::optional<std::string> Prover::Satisfy(const expr& formula) {
  const expr simple = formula.simplify();
  if (simple.is_false() || impossible_.contains(simple.id())) return std::nullopt;
  solver_.reset();
  solver_.add(simple);
  const z3::check_result result = solver_.check();
  if (result == z3::unsat) {
    impossible_.emplace(simple.id(), simple);
    return std::nullopt;
  }
  return result == z3::sat ? solver_.get_model().to_string() : "undecided";
}

std::optional<std::string> Prover::Refute(const Rule& rule, const Types& types) {
  const auto has = [&](Op op) {
    return Mentions(rule.pattern,
                    [&](const Term& term) { return term.kind == Kind::kOperation && term.op == op; });
  };
  const bool mixes = has(Op::kMul) && has(Op::kShl);
  Encoder encoder(context_, types);
  const expr guard = encoder.Encode(rule.guard) == 1;
  const expr differ = encoder.Encode(mixes ? WithShiftsAsProducts(rule.pattern) : rule.pattern) !=
                      encoder.Encode(mixes ? WithShiftsAsProducts(rule.result) : rule.result);

  // Shifters, multipliers and dividers are hard for the solver, but not once an operand is a number.
  std::vector<Cases> splits;
  const int width = BitWidth(types[0]);
  for (const Term& constant : {rules::c, rules::d}) {
    const auto is_last_operand_of = [&](const Term& whole, Op op) {
      return Mentions(whole, [&](const Term& term) {
        return term.op == op && term.operands().back().IsVariable() &&
               term.operands().back().number == constant.number;
      });
    };
    const bool is_count =
        !mixes && (is_last_operand_of(rule.pattern, Op::kShl) || is_last_operand_of(rule.pattern, Op::kShr));
    if (!is_count && !is_last_operand_of(rule.guard, Op::kPopcount)) continue;
    Cases& cases = splits.emplace_back(encoder.Encode(constant));
    for (int bit = 0; bit < width; ++bit)
      cases.values.push_back(context_.bv_val(is_count ? bit : Bits{1} << bit, width));
  }
  return SatisfyByCases(*this, encoder.assumed() && guard && differ, splits);
}

}  // namespace bitlathe
