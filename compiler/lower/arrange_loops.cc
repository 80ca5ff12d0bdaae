#include "compiler/lower/arrange_loops.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <numeric>

namespace bitlathe {
namespace {

constexpr int64_t kLongestGroup = 32;
// Each iteration of a transposed loop that is unrolled is one more stream of stores.
constexpr int64_t kMaxStoreStreams = 16;
// How much of a row one tile reads.
constexpr int64_t kTileBytes = 32;
constexpr int kMaxStoresInATile = kMaxStores / 4;
// A stencil's rows are jammed if that leaves at most this share of their expressions, and this many.
constexpr int kStencilRows = 4;
constexpr double kWorthwhileSharing = 0.7;
constexpr int kLargestStencil = 400;
// A reduced row of up to this many terms and bytes is written out, so that a block can share its last steps.
constexpr int64_t kMostTermsOfARow = 64;
constexpr int64_t kMostBytesOfARow = 128;
// From this many adjacent totals on, they fill vectors by themselves.
constexpr int kWideGroup = 8;

int64_t Stride(const Affine& address, int loop) { return std::abs(address.coefficient(loop)); }

int ParallelLoopCount(const Nest& nest) {
  return static_cast<int>(std::ranges::count(nest.loops, false, &Loop::reduced));
}

bool IsMap(const Nest& nest) { return !nest.stores[0].accumulation; }

// The access with the most traffic: the stores of a map or a scan, the largest load of a reduction.
Affine MainAccess(const ExprPool& exprs, const Nest& nest) {
  const Store& store = nest.stores[0];
  Affine main = exprs[store.place].address;
  if (IsMap(nest) || store.accumulation->running) return main;
  double most = 0;
  for (ExprId id : nest.Body(exprs)) {
    if (exprs[id].kind != ScalarExpr::Kind::kLoad || std::ranges::count(nest.stores, id, &Store::place) > 0)
      continue;
    double bytes = ByteSize(exprs[id].dtype);
    for (const Affine::Term& term : exprs[id].address.terms()) {
      bytes *= static_cast<double>(nest.loops[term.variable].extent);
    }
    if (bytes > most) std::tie(most, main) = std::pair(bytes, exprs[id].address);
  }
  return main;
}

// Larger is further out. A loop that does not move the access is best outermost.
int64_t Coarseness(const Affine& access, int loop) {
  return Stride(access, loop) == 0 ? std::numeric_limits<int64_t>::max() : Stride(access, loop);
}

// Of the last parallel loop and the last reduced one, whether the reduced is the finer.
bool ReducesAlongMemory(const ExprPool& exprs, const Nest& nest) {
  const int parallel = ParallelLoopCount(nest);
  if (parallel == nest.loops.size()) return false;
  const Affine access = MainAccess(exprs, nest);
  return parallel == 0 ||
         Coarseness(access, static_cast<int>(nest.loops.size()) - 1) < Coarseness(access, parallel - 1);
}

// The number of places that the body writes next to its first one, within `bytes`.
int64_t AdjacentPlaces(const ExprPool& exprs, const Nest& nest, int64_t bytes) {
  const ScalarExpr& first = exprs[nest.stores[0].place];
  absl::flat_hash_set<ExprId> places;
  for (const Store& store : nest.stores) {
    const ScalarExpr& place = exprs[store.place];
    const int64_t distance = std::abs(place.address.constant() - first.address.constant());
    if (place.immediate == first.immediate && distance < bytes) places.insert(store.place);
  }
  return std::ssize(places);
}

// Position `i` gets old loop `order[i]`.
void Permute(ExprPool* exprs, Nest* nest, std::span<const int> order) {
  Loops loops;
  auto values = SameLoops(order.size());
  for (int old : order) {
    values[old] = Affine::Of(static_cast<Variable>(loops.size()));
    loops.push_back(nest->loops[old]);
  }
  nest->Reindex(exprs, std::move(loops), values);
}

void Coalesce(ExprPool* exprs, Nest* nest) {
  if (nest->loops.size() < 2) return;
  const std::vector<ExprId> body = nest->Body(*exprs);
  const auto continues = [&](int outer, int inner) {
    return nest->loops[outer].reduced == nest->loops[inner].reduced &&
           std::ranges::all_of(body, [&](ExprId id) {
             const Affine& address = (*exprs)[id].address;
             return address.coefficient(outer) == address.coefficient(inner) * nest->loops[inner].extent;
           });
  };
  Loops loops;
  auto values = SameLoops(nest->loops.size());
  for (int loop = 0; loop < nest->loops.size(); ++loop) {
    if (loop > 0 && continues(loop - 1, loop)) {
      loops.back().extent *= nest->loops[loop].extent;
      values[loop - 1] = 0;
    } else {
      loops.push_back(nest->loops[loop]);
    }
    values[loop] = Affine::Of(static_cast<Variable>(loops.size()) - 1);
  }
  nest->Reindex(exprs, std::move(loops), values);
}

struct Transposition {
  int loop;
  int64_t stride;
};

// An outer loop that runs between the elements that the innermost loop loads.
std::optional<Transposition> FindTransposition(const ExprPool& exprs, const Nest& nest) {
  const int innermost = static_cast<int>(nest.loops.size()) - 1;
  std::optional<Transposition> finest;
  for (ExprId id : nest.Body(exprs)) {
    if (exprs[id].kind != ScalarExpr::Kind::kLoad || !exprs[id].operands.empty()) continue;
    for (int loop = 0; loop < innermost; ++loop) {
      const int64_t stride = Stride(exprs[id].address, loop);
      const bool is_finer = stride != 0 && stride < Stride(exprs[id].address, innermost);
      const bool tile_holds_two = stride <= kTileBytes / 2;
      if (!is_finer || !tile_holds_two) continue;
      if (!finest || stride < finest->stride) finest = {loop, stride};
    }
  }
  return finest;
}

// Enough iterations to read kTileBytes, unless the body would grow too large. A power of two, or 0.
int64_t TileLength(const ExprPool& exprs, const Nest& nest, const Transposition& transposition) {
  const auto wanted = static_cast<int64_t>(std::bit_ceil<uint64_t>(kTileBytes / transposition.stride));
  const int64_t affordable = std::min({kMaxStoreStreams, kMaxStoresInATile / std::ssize(nest.stores),
                                       kMaxBodyExprs / std::ssize(nest.Body(exprs))});
  return std::bit_floor<uint64_t>(std::min({wanted, affordable, nest.loops[transposition.loop].extent}));
}

void UnrollOrTileTranspositions(ExprPool* exprs, Nest* nest) {
  int64_t streams = 1;
  while (const std::optional<Transposition> found = FindTransposition(*exprs, *nest)) {
    const int64_t extent = nest->loops[found->loop].extent;
    if (streams * extent <= kMaxStoreStreams && nest->TryUnroll(exprs, found->loop)) {
      streams *= extent;
      continue;
    }
    const int64_t tile = TileLength(*exprs, *nest, *found);
    if (tile < 2) return;
    std::vector<int> order(nest->loops.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + found->loop, order.begin() + found->loop + 1, order.end() - 1);
    Permute(exprs, nest, order);
    nest->tiled_loop = static_cast<int>(order.size()) - 2;
    nest->tile = static_cast<int>(tile);
    nest->transposes = true;
    nest->Replicate(exprs, *nest->tiled_loop, nest->tile);
    return;
  }
}

// A short loop that only reads the same scattered elements again, as one over bit planes does, shares their
// shuffles.
void UnrollRereadingLoop(ExprPool* exprs, Nest* nest) {
  const int innermost = static_cast<int>(nest->loops.size()) - 1;
  if (innermost < 1 || nest->tiled_loop) return;
  const int loop = innermost - 1;
  if (nest->loops[loop].extent > kMaxStoreStreams / std::ssize(nest->stores)) return;
  bool is_scattered = false;
  for (ExprId id : nest->Body(*exprs)) {
    const ScalarExpr& expr = (*exprs)[id];
    const bool is_place = std::ranges::count(nest->stores, id, &Store::place) > 0;
    if (!expr.HasAddress() || is_place || Stride(expr.address, innermost) == 0) continue;
    if (Stride(expr.address, loop) != 0) return;
    is_scattered |= expr.dtype == DType::kUint8 && Stride(expr.address, innermost) > 1;
  }
  if (is_scattered) nest->TryUnroll(exprs, loop);
}

// A stencil computes much of one row again for the next. Several rows in one body share that.
void ShareWorkBetweenRows(ExprPool* exprs, Nest* nest) {
  const int rows = static_cast<int>(nest->loops.size()) - 2;
  const bool has_enough_rows = rows >= 0 && nest->loops[rows].extent >= kStencilRows;
  const bool is_already_wide = nest->tiled_loop || nest->stores.size() > kStencilRows;
  if (!has_enough_rows || is_already_wide) return;
  absl::flat_hash_set<std::pair<int64_t, Affine>> loads;
  for (ExprId id : nest->Body(*exprs)) {
    if ((*exprs)[id].kind == ScalarExpr::Kind::kLoad)
      loads.emplace((*exprs)[id].immediate, (*exprs)[id].address);
  }
  const auto is_read_in_next_row = [&](const std::pair<int64_t, Affine>& load) {
    const int64_t stride = load.second.coefficient(rows);
    return stride != 0 && loads.contains(std::pair(load.first, load.second + stride));
  };
  if (std::ranges::none_of(loads, is_read_in_next_row)) return;

  Nest tiled = *nest;
  tiled.Replicate(exprs, rows, kStencilRows);
  const auto size = [&](const Nest& of) { return static_cast<double>(of.Body(*exprs).size()); };
  const double unshared_size = kStencilRows * size(*nest);
  if (size(tiled) > unshared_size * kWorthwhileSharing || size(tiled) > kLargestStencil) return;
  tiled.tiled_loop = rows;
  tiled.tile = kStencilRows;
  *nest = std::move(tiled);
}

// Unrolls the only reduced loop, after which each total is an ordinary expression.
bool TryWritingOutTotals(ExprPool* exprs, Nest* nest) {
  if (!nest->TryUnroll(exprs, static_cast<int>(nest->loops.size()) - 1)) return false;
  std::vector<Store> totals;
  for (const auto& [place, value, accumulation] : nest->stores) {
    const Op combine = accumulation.value().combine;
    const DType type = (*exprs)[value].dtype;
    auto total = std::ranges::find(totals, place, &Store::place);
    if (total == totals.end() && !IsFloat(type)) {
      totals.push_back({place, value});
      continue;
    }
    if (total == totals.end())
      total = totals.insert(total, {place, exprs->Literal(type, ReductionStart(combine, type))});
    total->value = exprs->Apply(combine, type, {total->value, value});
  }
  nest->stores = std::move(totals);
  return true;
}

bool VectorizesReducedLoop(const ExprPool& exprs, const Nest& nest) {
  if (!ReducesAlongMemory(exprs, nest)) return false;
  const ScalarExpr& place = exprs[nest.stores[0].place];
  const int64_t size = ByteSize(place.dtype);
  if (!nest.IsOrdered(exprs)) return AdjacentPlaces(exprs, nest, kWideGroup * size) < kWideGroup;
  // An integer scan may be regrouped into a prefix sum within the vector.
  const int scanned = ParallelLoopCount(nest);
  const bool is_one_scan = nest.stores.size() == 1 && nest.loops.size() == scanned + 1;
  const bool stores_densely = place.address.coefficient(scanned) == size;
  return is_one_scan && stores_densely && IsInteger(place.dtype);
}

}  // namespace

void OrderLoops(ExprPool* exprs, Nest* nest) {
  const Affine access = MainAccess(*exprs, *nest);
  const bool ordered = nest->IsOrdered(*exprs);
  std::vector<int> order(nest->loops.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int loop) {
    const bool reduced = nest->loops[loop].reduced;
    return std::tuple(reduced, reduced && ordered ? 0 : -Coarseness(access, loop), loop);
  });
  Permute(exprs, nest, order);
  Coalesce(exprs, nest);
}

bool UnrollGroup(ExprPool* exprs, Nest* nest) {
  const int parallel = ParallelLoopCount(*nest);
  const int last = static_cast<int>(nest->loops.size()) - 1;
  if (last < 1) return false;
  if (last == parallel && nest->loops[last].extent == 1 && !nest->IsOrdered(*exprs))
    return TryWritingOutTotals(exprs, nest);
  if (ReducesAlongMemory(*exprs, *nest)) {
    const int64_t extent = nest->loops[last].extent;
    if (nest->IsOrdered(*exprs)) return false;
    if (last > parallel) return extent <= kLongestGroup && nest->TryUnroll(exprs, last);
    const bool is_short_row = nest->stores.size() == 1 && extent >= kLongestGroup &&
                              extent <= kMostTermsOfARow && std::has_single_bit<uint64_t>(extent) &&
                              extent * Stride(MainAccess(*exprs, *nest), last) <= kMostBytesOfARow;
    return is_short_row && TryWritingOutTotals(exprs, nest);
  }
  const int loop = parallel - 1;
  if (nest->loops[loop].extent > kLongestGroup) return false;
  // Stores with gaps between them are waiting for the sibling that fills the gaps.
  const ScalarExpr& place = (*exprs)[nest->stores[0].place];
  const int64_t stride = Stride(place.address, loop);
  if (IsMap(*nest) && AdjacentPlaces(*exprs, *nest, stride) * ByteSize(place.dtype) < stride) return false;
  return nest->TryUnroll(exprs, loop);
}

void ChooseVectorLoop(ExprPool* exprs, Nest* nest) {
  if (IsMap(*nest)) {
    UnrollOrTileTranspositions(exprs, nest);
    UnrollRereadingLoop(exprs, nest);
    ShareWorkBetweenRows(exprs, nest);
  }
  if (VectorizesReducedLoop(*exprs, *nest)) {
    nest->vector_loop = static_cast<int>(nest->loops.size()) - 1;
    return;
  }
  if (ParallelLoopCount(*nest) == 0) {
    Loops loops = nest->loops;
    loops.insert(loops.begin(), {1});
    const auto shifted = SameLoops(loops.size());
    nest->Reindex(exprs, std::move(loops), std::span(shifted).subspan(1));
  }
  nest->vector_loop = ParallelLoopCount(*nest) - 1;
}

}  // namespace bitlathe
