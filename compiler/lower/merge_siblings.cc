#include "compiler/lower/merge_siblings.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <cstdlib>
#include <ranges>

namespace bitlathe {
namespace {

// Looking no further back keeps merging linear in the number of nests.
constexpr int kCandidates = 8;
// Nests that only share loads each keep a stream of stores, and processors track few of those.
constexpr int kMaxSeparateStores = 8;

// The offsets at which a nest accesses one buffer with one set of strides.
struct Footprint {
  int64_t buffer;
  Affine strides;
  int64_t first;
  int64_t last;
  bool is_store;
};

struct Sibling {
  Nest nest;
  std::vector<Footprint> footprints;
  size_t body_size = 0;
  int separate_stores = 1;
};

void AddFootprint(std::vector<Footprint>& footprints, const Footprint& added) {
  for (Footprint& known : footprints) {
    if (known.buffer != added.buffer || known.strides != added.strides) continue;
    known.first = std::min(known.first, added.first);
    known.last = std::max(known.last, added.last);
    return;
  }
  footprints.push_back(added);
}

Sibling Describe(const ExprPool& exprs, Nest nest) {
  const std::vector<ExprId> body = nest.Body(exprs);
  absl::flat_hash_set<ExprId> places;
  for (const Store& store : nest.stores) places.insert(store.place);
  Sibling sibling{.nest = std::move(nest), .body_size = body.size()};
  for (ExprId id : body) {
    const ScalarExpr& expr = exprs[id];
    if (expr.kind != ScalarExpr::Kind::kLoad) continue;
    const int64_t offset = expr.address.constant();
    AddFootprint(sibling.footprints,
                 {expr.immediate, expr.address - offset, offset, offset, places.contains(id)});
  }
  return sibling;
}

int64_t Volume(const Loops& loops) {
  int64_t volume = 1;
  for (const Loop& loop : loops) volume *= loop.extent;
  return volume;
}

// The coarsest loops that both `a` and `b` split into. They have the same volume.
std::optional<Loops> CommonLoops(Loops a, Loops b) {
  if (a == b) return a;
  if (std::ranges::any_of(a, &Loop::reduced) || std::ranges::any_of(b, &Loop::reduced)) return std::nullopt;
  Loops common;
  while (!a.empty() && !b.empty()) {
    const int64_t extent = std::min(a.back().extent, b.back().extent);
    for (Loops* loops : {&a, &b}) {
      if (loops->back().extent % extent != 0) return std::nullopt;
      loops->back().extent /= extent;
      if (loops->back().extent == 1) loops->pop_back();
    }
    common.insert(common.begin(), {extent});
  }
  return common;
}

// Each of `loops` in terms of the `finer` loops that it splits into.
absl::InlinedVector<Affine, 4> InTermsOf(const Loops& loops, const Loops& finer) {
  if (loops == finer) return SameLoops(loops.size());
  absl::InlinedVector<Affine, 4> values;
  Variable next = 0;
  for (const Loop& loop : loops) {
    Affine& value = values.emplace_back();
    for (int64_t covered = 1; covered < loop.extent; covered *= finer[next++].extent) {
      value = value * finer[next].extent + Affine::Of(next);
    }
  }
  return values;
}

std::vector<Footprint> FootprintsOver(const Sibling& sibling, const Loops& loops) {
  const auto values = InTermsOf(sibling.nest.loops, loops);
  std::vector<Footprint> footprints = sibling.footprints;
  for (Footprint& footprint : footprints) footprint.strides = footprint.strides.Substitute(values);
  return footprints;
}

// Whether the two advance together along the innermost loop, less than a step apart.
bool Interleave(const Footprint& a, const Footprint& b, Variable innermost) {
  if (a.buffer != b.buffer || a.strides != b.strides) return false;
  const int64_t gap = std::max({a.first - b.last, b.first - a.last, int64_t{0}});
  return gap < std::abs(a.strides.coefficient(innermost));
}

bool TryMerge(ExprPool* exprs, Sibling& into, Sibling& from) {
  if (into.nest.stores.size() + from.nest.stores.size() > kMaxStores) return false;
  if (into.body_size + from.body_size > kMaxBodyExprs) return false;
  if (into.nest.IsOrdered(*exprs) != from.nest.IsOrdered(*exprs)) return false;
  const std::optional<Loops> loops = CommonLoops(into.nest.loops, from.nest.loops);
  if (!loops) return false;

  std::vector<Footprint> footprints = FootprintsOver(into, *loops);
  const std::vector<Footprint> added = FootprintsOver(from, *loops);
  bool share_stores = false;
  bool share_loads = false;
  for (const Footprint& a : footprints) {
    for (const Footprint& b : added) {
      if (Interleave(a, b, static_cast<Variable>(loops->size()) - 1))
        (a.is_store ? share_stores : share_loads) = true;
    }
  }
  if (!share_stores) {
    if (!share_loads || into.separate_stores == kMaxSeparateStores) return false;
    ++into.separate_stores;
  }

  for (Sibling* sibling : {&into, &from})
    sibling->nest.Reindex(exprs, *loops, InTermsOf(sibling->nest.loops, *loops));
  std::ranges::copy(from.nest.stores, std::back_inserter(into.nest.stores));
  for (const Footprint& footprint : added) AddFootprint(footprints, footprint);
  into.footprints = std::move(footprints);
  into.body_size += from.body_size;
  return true;
}

}  // namespace

std::vector<Nest> MergeSiblings(ExprPool* exprs, std::vector<Nest> nests) {
  if (nests.size() < 2) return nests;
  std::vector<Sibling> merged;
  absl::flat_hash_map<int64_t, std::vector<size_t>> by_volume;
  for (Nest& nest : nests) {
    std::vector<size_t>& candidates = by_volume[Volume(nest.loops)];
    Sibling sibling = Describe(*exprs, std::move(nest));
    const auto joins = [&](size_t candidate) { return TryMerge(exprs, merged[candidate], sibling); };
    if (std::ranges::any_of(candidates | std::views::reverse | std::views::take(kCandidates), joins))
      continue;
    candidates.push_back(merged.size());
    merged.push_back(std::move(sibling));
  }
  nests.clear();
  for (Sibling& sibling : merged) nests.push_back(std::move(sibling.nest));
  return nests;
}

}  // namespace bitlathe
