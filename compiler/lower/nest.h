// A box of loops round some stores, and the ways to reshape it.
#pragma once

#include <optional>
#include <vector>

#include "compiler/lower/domain.h"
#include "compiler/lower/expr_pool.h"

namespace bitlathe {

// Unrolling and merging stop at these sizes of a loop body.
inline constexpr int kMaxStores = 256;
inline constexpr int kMaxBodyExprs = 6000;

struct Nest {
  Loops loops;  // Outermost first.
  // In a nest with reduced loops all stores accumulate, and several may share a place.
  std::vector<Store> stores;

  // Set by ChooseVectorLoop.
  int vector_loop = 0;
  std::optional<int> tiled_loop;
  int tile = 1;  // The body covers this many iterations of the tiled loop.
  bool transposes = false;

  // Whether the reduced loops must run in their order: float sums and scans.
  bool IsOrdered(const ExprPool& exprs) const;

  // Every expression of the body, operands first.
  std::vector<ExprId> Body(const ExprPool& exprs) const;

  // Moves to `new_loops`, where old loop `v` has the value `old_values[v]`.
  void Reindex(ExprPool* exprs, Loops new_loops, std::span<const Affine> old_values);

  // Repeats the body for `count` successive iterations of a loop, which then has to step by `count`.
  void Replicate(ExprPool* exprs, int loop, int count);

  // Removes a loop by writing out its iterations, unless the body would grow too large.
  bool TryUnroll(ExprPool* exprs, int loop);
};

}  // namespace bitlathe
