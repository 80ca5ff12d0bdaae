#include "compiler/vectorize/scalar_body.h"

#include <algorithm>

namespace bitlathe {
namespace {

using Kind = ScalarExpr::Kind;

constexpr int kMaxRegistersForOneValue = 4;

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
  for (ExprId operand : expr.operands) {
    facts.varies |= Varies(operand);
    facts.height = std::max(facts.height, Height(operand) + 1);
  }
  facts.signature = SignatureOf(id);
  facts_.push_back(facts);
  bytes_.push_back(IsGather(id) ? ByteSources{} : FindByteSources(exprs_, id, bytes_));
  return id;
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
  return Add({.kind = Kind::kOp, .dtype = dtype, .op = op, .operands = std::move(operands)});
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
