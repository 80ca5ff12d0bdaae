#include "compiler/vectorize/scalar_body.h"

#include <algorithm>
#include <bit>

namespace bitlathe {
namespace {

using Kind = ScalarExpr::Kind;

constexpr int kMaxRegistersForOneValue = 4;
constexpr size_t kFewestTerms = 4;
constexpr size_t kMostTerms = 128;

}  // namespace

ScalarBody::ScalarBody(const Kernel& kernel) : kernel_(kernel) {
  for (const ScalarExpr& expr : kernel.exprs) {
    const ExprId id = Add(expr);
    if (!Varies(id) || expr.dtype == DType::kBool) continue;
    narrowest_ = std::min(narrowest_, ByteSize(expr.dtype));
    widest_ = std::max(widest_, ByteSize(expr.dtype));
  }
  for (const Store& store : kernel.stores)
    narrowest_ = std::min(narrowest_, ByteSize(exprs_[store.value].dtype));
}

ExprId ScalarBody::Add(const ScalarExpr& expr) {
  const auto id = static_cast<ExprId>(exprs_.size());
  exprs_.push_back(expr);
  Facts facts{
      .varies = expr.HasAddress() && kernel_.streams[expr.immediate].baked_strides[kernel_.vector_loop] != 0,
      .height = expr.kind == Kind::kLiteral ? 0 : 1};
  facts.values = ValuesOf(expr);
  facts.structure = static_cast<uint64_t>(expr.kind) << 16 | static_cast<uint64_t>(expr.op) << 8 |
                    static_cast<uint64_t>(expr.dtype);
  facts.lead = facts.varies && expr.kind == Kind::kLoad ? id : -1;
  for (ExprId operand : expr.operands) {
    facts.structure = std::rotl((facts.structure ^ facts_[operand].structure) * 0x9E37'79B9'7F4A'7C15, 29);
    if (facts.lead < 0) facts.lead = facts_[operand].lead;
    facts.varies |= Varies(operand);
    facts.height = std::max(facts.height, Height(operand) + 1);
  }
  facts.signature = SignatureOf(id);
  facts_.push_back(facts);
  bytes_.push_back(IsGather(id) ? ByteSources{} : FindByteSources(exprs_, id, bytes_));
  return id;
}

ValueFacts ScalarBody::ValuesOf(const ScalarExpr& expr) const {
  if (expr.kind == Kind::kLiteral) return ValueFacts::Exactly(expr.dtype, expr.immediate);
  if (expr.kind != Kind::kOp) return ValueFacts::Unknown(expr.dtype);
  absl::InlinedVector<ValueFacts, 3> operands;
  for (ExprId operand : expr.operands) operands.push_back(FactsOf(operand));
  return ElementwiseFacts(expr.op, expr.dtype, exprs_[expr.operands.back()].dtype, operands);
}

int ScalarBody::SignatureOf(ExprId id) {
  const ScalarExpr* expr = &exprs_[id];
  DType operand_type = expr->operands.empty() ? expr->dtype : exprs_[expr->operands.back()].dtype;
  size_t arity = expr->operands.size();
  int64_t detail = -1;
  if (const std::optional<ExprId> load = PlainLoad(id)) {
    expr = &exprs_[*load];
    operand_type = expr->dtype;
    arity = 0;
  } else if (expr->kind == Kind::kLoad) {
    operand_type = exprs_[expr->operands[0]].dtype;
    detail = expr->immediate;
  } else if (expr->kind == Kind::kRequire || expr->kind == Kind::kParameter || expr->kind == Kind::kIndex) {
    detail = expr->immediate;
  }
  const auto next = static_cast<int>(signatures_.size());
  return signatures_.try_emplace({expr->kind, expr->op, operand_type, detail, arity}, next).first->second;
}

ExprId ScalarBody::Literal(DType dtype, Bits bits) {
  const ScalarExpr literal{.kind = Kind::kLiteral, .dtype = dtype, .immediate = static_cast<int64_t>(bits)};
  const auto [entry, is_new] = added_.try_emplace(literal);
  if (is_new) entry->second = Add(literal);
  return entry->second;
}

ExprId ScalarBody::Apply(Op op, DType dtype, ExprIds operands) {
  const ScalarExpr expr{.kind = Kind::kOp, .dtype = dtype, .op = op, .operands = std::move(operands)};
  const auto [entry, is_new] = added_.try_emplace(expr);
  if (is_new) entry->second = Add(expr);
  return entry->second;
}

ExprId ScalarBody::LowHalfWord(ExprId id) {
  constexpr DType kType = DType::kInt16;
  const ScalarExpr& expr = exprs_[id];
  if (expr.dtype == kType) return id;
  if (const auto known = low_half_words_.find(id); known != low_half_words_.end()) return known->second;
  const bool is_wide = ByteSize(expr.dtype) >= ByteSize(kType);
  ExprId low = id;
  if (expr.kind == Kind::kLiteral) {
    low = Literal(kType, static_cast<Bits>(NumberOf(expr.dtype, expr.immediate)) & AllOnes(kType));
  } else if (is_wide && expr.Is(Op::kCast) && !IsFloat(exprs_[expr.operands[0]].dtype)) {
    low = LowHalfWord(expr.operands[0]);
  } else if (is_wide && (expr.Is(Op::kAdd) || expr.Is(Op::kSub) || expr.Is(Op::kAnd) || expr.Is(Op::kOr))) {
    low = Apply(expr.op, kType, {LowHalfWord(expr.operands[0]), LowHalfWord(expr.operands[1])});
  } else {
    low = Apply(Op::kCast, kType, {id});
  }
  return low_half_words_[id] = low;
}

std::span<const ExprId> ScalarBody::AdjacentTerms(ExprId id) {
  const auto [entry, is_new] = adjacent_terms_.try_emplace(id);
  if (is_new) entry->second = FindAdjacentTerms(id);
  return entry->second;
}

std::vector<ExprId> ScalarBody::FindAdjacentTerms(ExprId id) const {
  const ScalarExpr& root = exprs_[id];
  if (root.kind != Kind::kOp || root.dtype == DType::kBool) return {};
  const bool is_extreme = root.op == Op::kMin || root.op == Op::kMax;
  if (!is_extreme && (IsFloat(root.dtype) || !HasTrait(root.op, kAssociative))) return {};
  std::vector<ExprId> terms;
  for (std::vector<ExprId> pending = {id}; !pending.empty();) {
    const ExprId next = pending.back();
    pending.pop_back();
    const ScalarExpr& expr = exprs_[next];
    if (expr.Is(root.op)) {
      pending.insert(pending.end(), expr.operands.begin(), expr.operands.end());
    } else if (expr.kind != Kind::kLiteral || expr.immediate != ReductionStart(root.op, root.dtype)) {
      if (facts_[next].lead < 0 || terms.size() == kMostTerms) return {};
      terms.push_back(next);
    }
  }
  if (terms.size() < kFewestTerms || !std::has_single_bit(terms.size())) return {};
  const auto lead_of = [&](ExprId term) -> const ScalarExpr& { return exprs_[facts_[term].lead]; };
  std::ranges::sort(terms, {}, [&](ExprId term) {
    return std::tuple(facts_[term].structure, lead_of(term).immediate, lead_of(term).address.constant(),
                      term);
  });
  const ScalarExpr& first = lead_of(terms[0]);
  const ScalarExpr& second = lead_of(terms[1]);
  const bool are_adjacent = first.immediate == second.immediate &&
                            second.address.constant() == first.address.constant() + ByteSize(first.dtype);
  return are_adjacent ? terms : std::vector<ExprId>();
}

bool ScalarBody::IsGather(ExprId id) const {
  return exprs_[id].kind == Kind::kLoad &&
         std::ranges::any_of(exprs_[id].operands, [&](ExprId operand) { return Varies(operand); });
}

std::optional<ExprId> ScalarBody::PlainLoad(ExprId id) const {
  const ScalarExpr& expr = exprs_[id];
  if (expr.Is(Op::kCast)) {
    id = expr.operands[0];
    const DType from = exprs_[id].dtype;
    const bool zero_extends =
        IsUnsigned(from) && IsInteger(expr.dtype) && ByteSize(expr.dtype) >= ByteSize(from);
    if (!zero_extends) return std::nullopt;
  }
  return exprs_[id].kind == Kind::kLoad && !IsGather(id) ? std::optional(id) : std::nullopt;
}

int ScalarBody::Likeness(ExprId a, ExprId b, int levels) const {
  if (Signature(a) != Signature(b)) return 0;
  const ScalarExpr& first = exprs_[a];
  const ScalarExpr& second = exprs_[b];
  int likeness = 2;
  if (const std::optional<ExprId> load = PlainLoad(a)) {
    return likeness + (exprs_[*load].immediate == exprs_[PlainLoad(b).value()].immediate ? 1 : 0);
  }
  for (size_t i = 0; levels > 1 && first.kind == Kind::kOp && i < first.operands.size(); ++i) {
    likeness += Likeness(first.operands[i], second.operands[i], levels - 1);
  }
  return likeness;
}

int ScalarBody::NaturalLanes(int register_bytes) const {
  return std::min(register_bytes / narrowest_, kMaxRegistersForOneValue * register_bytes / widest_);
}

}  // namespace bitlathe
