// Builds, shares and folds the expressions of one plan.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <span>
#include <vector>

#include "compiler/lower/expr.h"
#include "compiler/lower/plan.h"

namespace bitlathe {

class ExprPool {
 public:
  // Loads from the constants among `buffers` fold once their address is known.
  explicit ExprPool(const std::vector<Buffer>& buffers) : buffers_(buffers) {}

  const ScalarExpr& operator[](ExprId id) const { return exprs_[id]; }

  ExprId Add(ScalarExpr expr);
  ExprId Literal(DType dtype, Bits bits);
  // A number that follows from shapes: a literal if it is small, and otherwise a parameter.
  ExprId Size(int64_t value, DType dtype = DType::kInt64);
  ExprId Apply(Op op, DType dtype, ExprIds operands);
  ExprId Cast(ExprId value, DType dtype);

  // `address` may have run-time terms.
  ExprId Load(int buffer, DType dtype, const Affine& address, int table_entries = 0);
  ExprId Index(const Affine& index);

  // Rewrites `roots` with each loop variable `v` replaced by `loops[v]`.
  void Substitute(std::span<ExprId> roots, std::span<const Affine> loops);

  // Everything that `roots` depend on, operands first, in an order fixed by structure alone.
  std::vector<ExprId> Reachable(std::span<const ExprId> roots) const;

 private:
  // Orders the operands of a commutative operation. The simplifier's order depends on shapes; this
  // one must not, or each size would get a kernel of its own.
  struct Rank {
    int known;  // Literals and then parameters come last.
    uint64_t structure;
    double offsets;  // Of the accesses beneath it, summed.
    double buffers;

    auto operator<=>(const Rank&) const = default;
  };

  Rank RankOf(const ScalarExpr& expr) const;
  ScalarExpr Folded(ScalarExpr expr) const;
  ScalarExpr FoldedLoad(ScalarExpr load) const;
  ScalarExpr FoldedOp(ScalarExpr expr) const;
  ScalarExpr FoldedJoin(ScalarExpr join) const;

  const std::vector<Buffer>& buffers_;
  std::deque<ScalarExpr> exprs_;
  std::vector<Rank> ranks_;
  absl::flat_hash_map<ScalarExpr, ExprId> ids_;
};

}  // namespace bitlathe
