#include "compiler/lower/nest.h"

#include <algorithm>

namespace bitlathe {
namespace {

std::vector<ExprId> RootsOf(const std::vector<Store>& stores) {
  std::vector<ExprId> roots;
  for (const Store& store : stores) roots.insert(roots.end(), {store.value, store.place});
  return roots;
}

std::vector<Store> Substituted(ExprPool* exprs, std::vector<Store> stores, std::span<const Affine> loops) {
  std::vector<ExprId> roots = RootsOf(stores);
  exprs->Substitute(roots, loops);
  for (size_t i = 0; i < stores.size(); ++i) {
    stores[i].value = roots[2 * i];
    stores[i].place = roots[2 * i + 1];
  }
  return stores;
}

// The stores for each of `count` iterations of `loop`, the first being `loops[loop]`.
std::vector<Store> Iterations(ExprPool* exprs, const std::vector<Store>& body, std::span<Affine> loops,
                              int loop, int64_t count) {
  std::vector<Store> stores;
  for (int64_t i = 0; i < count; ++i, loops[loop] += 1) {
    std::ranges::copy(Substituted(exprs, body, loops), std::back_inserter(stores));
  }
  return stores;
}

}  // namespace

bool Nest::IsOrdered(const ExprPool& exprs) const {
  return std::ranges::any_of(stores, [&](const Store& store) {
    return store.accumulation && store.accumulation->IsOrdered(exprs[store.value].dtype);
  });
}

std::vector<ExprId> Nest::Body(const ExprPool& exprs) const { return exprs.Reachable(RootsOf(stores)); }

void Nest::Reindex(ExprPool* exprs, Loops new_loops, std::span<const Affine> old_values) {
  if (!std::ranges::equal(old_values, SameLoops(loops.size())))
    stores = Substituted(exprs, stores, old_values);
  loops = std::move(new_loops);
}

void Nest::Replicate(ExprPool* exprs, int loop, int count) {
  auto values = SameLoops(loops.size());
  stores = Iterations(exprs, stores, values, loop, count);
}

bool Nest::TryUnroll(ExprPool* exprs, int loop) {
  const int64_t extent = loops[loop].extent;
  if (extent > kMaxStores / std::ssize(stores) || extent * std::ssize(Body(*exprs)) > kMaxBodyExprs)
    return false;
  loops.erase(loops.begin() + loop);
  auto values = SameLoops(loops.size());
  values.insert(values.begin() + loop, 0);
  stores = Iterations(exprs, stores, values, loop, extent);
  return true;
}

}  // namespace bitlathe
