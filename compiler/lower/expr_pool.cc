#include "compiler/lower/expr_pool.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/evaluate.h"

namespace bitlathe {
namespace {

using Kind = ScalarExpr::Kind;

constexpr int64_t kLargestBakedSize = 32;

ScalarExpr LiteralExpr(DType dtype, Bits bits) {
  return {.kind = Kind::kLiteral, .dtype = dtype, .immediate = static_cast<int64_t>(bits & AllOnes(dtype))};
}

bool IsKnown(const ScalarExpr& expr) { return expr.kind == Kind::kLiteral || expr.kind == Kind::kParameter; }

}  // namespace

ExprId ExprPool::Add(ScalarExpr expr) {
  Checkpoint();
  if (expr.kind == Kind::kOp && HasTrait(expr.op, kCommutative) &&
      ranks_[expr.operands[1]] < ranks_[expr.operands[0]]) {
    std::swap(expr.operands[0], expr.operands[1]);
  }
  expr = Folded(std::move(expr));
  const auto [entry, added] = ids_.try_emplace(expr, static_cast<ExprId>(exprs_.size()));
  if (added) {
    ranks_.push_back(RankOf(expr));
    exprs_.push_back(std::move(expr));
  }
  return entry->second;
}

ExprPool::Rank ExprPool::RankOf(const ScalarExpr& expr) const {
  Rank rank{.known = expr.kind == Kind::kParameter ? 2 : int{expr.kind == Kind::kLiteral}};
  // Not Abseil's hash, which differs from process to process and would defeat the disk cache.
  const auto mix = [&](auto field) {
    rank.structure = std::rotl((rank.structure ^ static_cast<uint64_t>(field)) * 0x9E37'79B9'7F4A'7C15, 29);
  };
  mix(expr.kind);
  mix(expr.op);
  mix(expr.dtype);
  if (expr.kind == Kind::kLiteral || expr.kind == Kind::kPart) mix(expr.immediate);
  if (expr.HasAddress()) {
    rank.offsets = static_cast<double>(expr.address.constant());
    rank.buffers = static_cast<double>(expr.immediate);
  }
  for (ExprId operand : expr.operands) {
    mix(ranks_[operand].structure);
    rank.offsets += ranks_[operand].offsets;
    rank.buffers += ranks_[operand].buffers;
  }
  return rank;
}

// Unrolling turns small constant tensors and iotas into literals; this carries that on.
ScalarExpr ExprPool::Folded(ScalarExpr expr) const {
  switch (expr.kind) {
    case Kind::kIndex:
      return expr.address.terms().empty() ? LiteralExpr(expr.dtype, expr.address.constant()) : expr;
    case Kind::kLoad: return FoldedLoad(std::move(expr));
    case Kind::kOp: return FoldedOp(std::move(expr));
    case Kind::kJoin: return FoldedJoin(std::move(expr));
    case Kind::kPart: {
      ScalarExpr narrow = exprs_[expr.operands[0]];
      if (narrow.kind != Kind::kLoad) return expr;
      narrow.dtype = expr.dtype;
      narrow.address += expr.immediate * ByteSize(expr.dtype);
      return narrow;
    }
    case Kind::kRequire: {
      if (!std::ranges::all_of(expr.operands, [&](ExprId id) { return IsKnown(exprs_[id]); })) return expr;
      const auto ordered = [&](int low, int high) {
        const Bits pair[] = {Bits(exprs_[expr.operands[low]].immediate),
                             Bits(exprs_[expr.operands[high]].immediate)};
        return Evaluate(Op::kLe, DType::kBool, expr.dtype, pair) != 0;
      };
      return ordered(1, 0) && ordered(0, 2) ? exprs_[expr.operands[0]] : expr;
    }
    default: return expr;
  }
}

ScalarExpr ExprPool::FoldedLoad(ScalarExpr load) const {
  for (auto* index = load.operands.begin(); index != load.operands.end();) {
    const ScalarExpr& value = exprs_[index[0]];
    if (value.kind != Kind::kLiteral) {
      index += 2;
      continue;
    }
    load.address += IntegerValue(value.dtype, value.immediate) * exprs_[index[1]].immediate;
    load.table_entries = 0;
    index = load.operands.erase(index, index + 2);
  }
  const Buffer& buffer = buffers_[load.immediate];
  const bool has_fixed_address = load.address.terms().empty() && load.operands.empty();
  if (buffer.kind != Buffer::Kind::kConstant || !has_fixed_address) return load;
  return LiteralExpr(load.dtype, LoadBits(load.dtype, buffer.constant.data() + load.address.constant()));
}

ScalarExpr ExprPool::FoldedOp(ScalarExpr expr) const {
  const ScalarExpr& first = exprs_[expr.operands[0]];
  if (first.kind != Kind::kLiteral) return expr;
  if (expr.op == Op::kSelect) return exprs_[expr.operands[first.immediate != 0 ? 1 : 2]];
  absl::InlinedVector<Bits, 3> values;
  for (ExprId operand : expr.operands) {
    if (!IsKnown(exprs_[operand])) return expr;
    values.push_back(exprs_[operand].immediate);
  }
  return LiteralExpr(expr.dtype, Evaluate(expr.op, expr.dtype, exprs_[expr.operands.back()].dtype, values));
}

// Adjacent loads, joined, are one wider load.
ScalarExpr ExprPool::FoldedJoin(ScalarExpr join) const {
  ScalarExpr next = exprs_[join.operands[0]];
  if (next.kind != Kind::kLoad || next.dtype == DType::kBool) return join;
  ScalarExpr wide = next;
  for (ExprId operand : join.operands) {
    if (exprs_[operand] != next) return join;
    next.address += ByteSize(next.dtype);
  }
  wide.dtype = join.dtype;
  return wide;
}

ExprId ExprPool::Literal(DType dtype, Bits bits) { return Add(LiteralExpr(dtype, bits)); }

ExprId ExprPool::Size(int64_t value, DType dtype) {
  ScalarExpr size = LiteralExpr(dtype, value);
  if (value < -kLargestBakedSize || value > kLargestBakedSize) size.kind = Kind::kParameter;
  return Add(std::move(size));
}

ExprId ExprPool::Apply(Op op, DType dtype, ExprIds operands) {
  if ((op == Op::kCast || op == Op::kBitcast) && exprs_[operands[0]].dtype == dtype) return operands[0];
  // Processors convert only from 32 bits, and a widening that stands alone can join its load.
  const DType from = exprs_[operands[0]].dtype;
  if (op == Op::kCast && IsFloat(dtype) && IsInteger(from) && ByteSize(from) < 4)
    operands[0] = Cast(operands[0], DType::kInt32);
  return Add({.kind = Kind::kOp, .dtype = dtype, .op = op, .operands = std::move(operands)});
}

ExprId ExprPool::Cast(ExprId value, DType dtype) { return Apply(Op::kCast, dtype, {value}); }

ExprId ExprPool::Load(int buffer, DType dtype, const Affine& address, int table_entries) {
  ScalarExpr load{.kind = Kind::kLoad,
                  .dtype = dtype,
                  .table_entries = table_entries,
                  .immediate = buffer,
                  .address = address.constant()};
  for (const auto& [variable, coefficient] : address.terms()) {
    if (IsLoop(variable)) {
      load.address += Affine::Of(variable, coefficient);
    } else {
      load.operands.insert(load.operands.end(), {~variable, Size(coefficient)});
    }
  }
  return Add(std::move(load));
}

ExprId ExprPool::Index(const Affine& index) {
  constexpr DType kType = DType::kInt64;
  Affine over_loops = index;
  ExprIds run_time;
  for (const auto& [variable, coefficient] : index.terms()) {
    if (IsLoop(variable)) continue;
    over_loops += Affine::Of(variable, -coefficient);
    run_time.push_back(Apply(Op::kMul, kType, {Cast(~variable, kType), Size(coefficient)}));
  }
  ExprId sum = Add({.kind = Kind::kIndex, .dtype = kType, .address = over_loops});
  for (ExprId term : run_time) sum = Apply(Op::kAdd, kType, {sum, term});
  return sum;
}

void ExprPool::Substitute(std::span<ExprId> roots, std::span<const Affine> loops) {
  absl::flat_hash_map<ExprId, ExprId> replaced;
  for (ExprId id : Reachable(roots)) {
    ScalarExpr expr = exprs_[id];
    if (expr.HasAddress()) expr.address = expr.address.Substitute(loops);
    for (ExprId& operand : expr.operands) operand = replaced.at(operand);
    replaced[id] = expr == exprs_[id] ? id : Add(std::move(expr));
  }
  for (ExprId& root : roots) root = replaced.at(root);
}

std::vector<ExprId> ExprPool::Reachable(std::span<const ExprId> roots) const {
  std::vector<ExprId> order;
  absl::flat_hash_set<ExprId> seen;
  std::vector<std::pair<ExprId, int>> path;  // With the next operand to visit.
  for (ExprId root : roots) {
    if (seen.insert(root).second) path.emplace_back(root, 0);
    while (!path.empty()) {
      auto& [id, next] = path.back();
      if (next == exprs_[id].operands.size()) {
        order.push_back(id);
        path.pop_back();
      } else if (const ExprId operand = exprs_[id].operands[next++]; seen.insert(operand).second) {
        path.emplace_back(operand, 0);
      }
    }
  }
  return order;
}

}  // namespace bitlathe
