#include "compiler/lower/align_siblings.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iterator>

namespace bitlathe {
namespace {

constexpr int64_t kWidestBorder = 4;
// No border may take a loop whole, and a short loop gains too little.
constexpr int64_t kShortestLoop = 4 * kWidestBorder;
// Looking no further ahead keeps the pass linear in the number of nests.
constexpr size_t kCandidates = 64;

// A nest's iterations, counted from the start of the buffer that it writes.
struct Box {
  size_t nest;
  int64_t buffer;
  Dims strides;
  Dims firsts;
  Dims ends;

  bool IsNear(const Box& other) const {
    const auto are_close = [](int64_t a, int64_t b) { return std::abs(a - b) <= kWidestBorder; };
    return buffer == other.buffer && strides == other.strides &&
           std::ranges::equal(firsts, other.firsts, are_close) &&
           std::ranges::equal(ends, other.ends, are_close);
  }
};

// Nothing unless the nest leaves gaps between its stores.
std::optional<Box> BoxOf(const ExprPool& exprs, const Nest& nest, size_t position) {
  if (nest.loops.empty() || nest.stores.size() != 1 || nest.stores[0].accumulation) return std::nullopt;
  const ScalarExpr& place = exprs[nest.stores[0].place];
  Box box{.nest = position, .buffer = place.immediate};
  int64_t offset = place.address.constant();
  for (int loop = 0; loop < nest.loops.size(); ++loop) {
    const int64_t stride = place.address.coefficient(loop);
    if (stride <= ByteSize(place.dtype) || nest.loops[loop].extent < kShortestLoop) return std::nullopt;
    box.strides.push_back(stride);
    box.firsts.push_back(offset / stride);
    box.ends.push_back(offset / stride + nest.loops[loop].extent);
    offset %= stride;
  }
  return box;
}

Nest Part(ExprPool* exprs, Nest nest, int loop, int64_t first, int64_t end) {
  Loops loops = nest.loops;
  loops[loop].extent = end - first;
  auto values = SameLoops(loops.size());
  values[loop] += first;
  nest.Reindex(exprs, std::move(loops), values);
  if (end - first == 1) nest.TryUnroll(exprs, loop);
  return nest;
}

}  // namespace

void AlignSiblings(ExprPool* exprs, std::vector<Nest>* nests) {
  std::vector<Box> boxes;
  for (size_t position = 0; position < nests->size(); ++position) {
    if (std::optional<Box> box = BoxOf(*exprs, (*nests)[position], position))
      boxes.push_back(*std::move(box));
  }
  std::vector<Nest> borders;
  for (std::span<Box> rest = boxes; !rest.empty();) {
    Box core = rest[0];
    size_t count = 0;
    for (Box& box : rest.first(std::min(kCandidates, rest.size()))) {
      if (core.IsNear(box)) std::rotate(&rest[count++], &box, &box + 1);
    }
    const std::span<const Box> siblings = rest.first(count);
    for (int loop = 0; loop < core.strides.size(); ++loop) {
      for (const Box& box : siblings) {
        core.firsts[loop] = std::max(core.firsts[loop], box.firsts[loop]);
        core.ends[loop] = std::min(core.ends[loop], box.ends[loop]);
      }
      for (const Box& box : siblings) {
        Nest& nest = (*nests)[box.nest];
        const int64_t extent = nest.loops[loop].extent;
        const int64_t first = core.firsts[loop] - box.firsts[loop];
        const int64_t end = core.ends[loop] - box.firsts[loop];
        if (first > 0) borders.push_back(Part(exprs, nest, loop, 0, first));
        if (end < extent) borders.push_back(Part(exprs, nest, loop, end, extent));
        nest = Part(exprs, std::move(nest), loop, first, end);
      }
    }
    rest = rest.subspan(siblings.size());
  }
  std::ranges::move(borders, std::back_inserter(*nests));
}

}  // namespace bitlathe
