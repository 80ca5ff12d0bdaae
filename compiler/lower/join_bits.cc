#include "compiler/lower/join_bits.h"

#include <algorithm>
#include <bit>

namespace bitlathe {
namespace {

constexpr int kFewestTerms = 4;

// `length` adjacent bits of `source`, which have moved from bit `from` to bit `to`.
struct Field {
  ExprId source;
  int from;
  int to;
  int length;

  Bits mask() const { return (~Bits{0} >> (64 - length)) << to; }
};

// A value that is only these fields, from the lowest up, among zeros. `terms` is how many pieces were added
// for it.
struct Fields {
  std::vector<Field> fields;
  int terms = 1;

  Bits mask() const {
    Bits all = 0;
    for (const Field& field : fields) all |= field.mask();
    return all;
  }
};

// Shifted left by `distance`, or right if that is negative, and then masked.
Fields Moved(const Fields& value, int distance, Bits mask) {
  Fields moved{.terms = value.terms};
  for (const Field& field : value.fields) {
    Bits kept = (distance < 0 ? field.mask() >> -distance : field.mask() << distance) & mask;
    while (kept != 0) {
      const int to = std::countr_zero(kept);
      moved.fields.push_back(
          {field.source, field.from + to - distance - field.to, to, std::countr_one(kept >> to)});
      kept &= ~moved.fields.back().mask();
    }
  }
  return moved;
}

// The two have no bit in common.
Fields Joined(const Fields& a, const Fields& b) {
  std::vector<Field> all;
  std::ranges::merge(a.fields, b.fields, std::back_inserter(all), {}, &Field::to, &Field::to);
  Fields joined{.terms = a.terms + b.terms};
  for (const Field& field : all) {
    Field* last = joined.fields.empty() ? nullptr : &joined.fields.back();
    if (last != nullptr && last->source == field.source && last->from + last->length == field.from &&
        last->to + last->length == field.to) {
      last->length += field.length;
    } else {
      joined.fields.push_back(field);
    }
  }
  return joined;
}

class BitJoiner {
 public:
  explicit BitJoiner(ExprPool* exprs) : exprs_(*exprs) {}

  // The operands have been rewritten already.
  ExprId Rewrite(ExprId id) {
    const DType type = exprs_[id].dtype;
    const std::optional<Fields> found = IsFloat(type) ? std::nullopt : Find(exprs_[id]);
    if (!found || found->fields.empty()) return id;
    const bool pays = found->terms >= std::max<int64_t>(kFewestTerms, 2 * std::ssize(found->fields));
    const ExprId result = pays && IsInteger(type) ? Spell(*found, type) : id;
    fields_[result] = *found;
    return result;
  }

 private:
  Fields FieldsOf(ExprId id) const {
    const auto known = fields_.find(id);
    return known != fields_.end() ? known->second : Fields{{{id, 0, 0, BitWidth(exprs_[id].dtype)}}};
  }

  std::optional<Fields> Find(const ScalarExpr& expr) const {
    if (expr.kind != ScalarExpr::Kind::kOp || expr.operands.size() > 2) return std::nullopt;
    const DType from = exprs_[expr.operands[0]].dtype;
    if (IsFloat(from)) return std::nullopt;
    const Fields a = FieldsOf(expr.operands[0]);
    const Bits all = AllOnes(expr.dtype);
    const bool may_be_negative = IsSigned(from) && (a.mask() & SignBit(from)) != 0;
    if (expr.op == Op::kCast && IsInteger(expr.dtype) && !may_be_negative) return Moved(a, 0, all);
    if (expr.operands.size() != 2 || !IsInteger(from)) return std::nullopt;

    const ScalarExpr& second = exprs_[expr.operands[1]];
    if (second.kind != ScalarExpr::Kind::kLiteral) {
      const Fields b = FieldsOf(expr.operands[1]);
      const bool adds = expr.op == Op::kAdd || expr.op == Op::kOr || expr.op == Op::kXor;
      return adds && (a.mask() & b.mask()) == 0 ? std::optional(Joined(a, b)) : std::nullopt;
    }
    const auto literal = static_cast<Bits>(second.immediate);
    const bool is_count = literal < BitWidth(from);
    if (expr.op == Op::kAnd) return Moved(a, 0, literal);
    if (expr.op == Op::kShl && is_count) return Moved(a, static_cast<int>(literal), all);
    if (expr.op == Op::kShr && is_count && !may_be_negative) return Moved(a, -static_cast<int>(literal), all);
    if (expr.op == Op::kMul && std::has_single_bit(literal)) return Moved(a, std::countr_zero(literal), all);
    const bool tests_one_bit = expr.op == Op::kNe && literal == 0 && std::has_single_bit(a.mask());
    return tests_one_bit ? std::optional(Moved(a, -std::countr_zero(a.mask()), 1)) : std::nullopt;
  }

  ExprId Spell(const Fields& value, DType type) {
    const auto apply = [&](Op op, ExprId operand, Bits literal) {
      const DType of = exprs_[operand].dtype;
      return exprs_.Apply(op, of, {operand, exprs_.Literal(of, literal)});
    };
    std::optional<ExprId> total;
    for (const auto& [source, from, to, length] : value.fields) {
      const DType own = exprs_[source].dtype;
      ExprId term = BitWidth(own) < BitWidth(type) ? exprs_.Cast(source, type) : source;
      if (from > 0) term = apply(Op::kShr, term, from);
      term = exprs_.Cast(term, type);
      if (IsSigned(own) || from + length < BitWidth(own))
        term = apply(Op::kAnd, term, ~Bits{0} >> (64 - length));
      if (to > 0) term = apply(Op::kShl, term, to);
      total = total ? exprs_.Apply(Op::kOr, type, {*total, term}) : term;
    }
    return total.value();
  }

  ExprPool& exprs_;
  absl::flat_hash_map<ExprId, Fields> fields_;
};

}  // namespace

void JoinBits(ExprPool* exprs, Nest* nest) {
  const std::vector<ExprId> body = nest->Body(*exprs);
  // A term that is masked away might hold a check.
  const auto is_check = [&](ExprId id) { return (*exprs)[id].kind == ScalarExpr::Kind::kRequire; };
  if (std::ranges::any_of(body, is_check)) return;
  BitJoiner joiner(exprs);
  absl::flat_hash_map<ExprId, ExprId> replaced;
  for (ExprId id : body) {
    ScalarExpr expr = (*exprs)[id];
    for (ExprId& operand : expr.operands) operand = replaced.at(operand);
    replaced[id] = joiner.Rewrite(expr == (*exprs)[id] ? id : exprs->Add(std::move(expr)));
  }
  for (Store& store : nest->stores) store.value = replaced.at(store.value);
}

}  // namespace bitlathe
