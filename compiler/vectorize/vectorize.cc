#include "compiler/vectorize/vectorize.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <tuple>

#include "compiler/vectorize/block.h"
#include "compiler/vectorize/cost.h"

namespace bitlathe {
namespace {

// Bounds the size of the code, and so the time to compile it.
constexpr int64_t kMaxScalarsInABlock = 40'000;

constexpr double kLoopCost = 2;
// A reduced loop inside the vector loop jumps from row to row, and wants whole cache lines of each.
constexpr double kRowJumpCost = 12;
// A longer step is more code to compile, so the shortest that comes this close to the best wins.
constexpr double kTolerance = 1.1;

struct Candidate {
  double cost;
  VectorProgram program;
};

int64_t LongestStep(const Kernel& kernel) {
  const int64_t affordable = kMaxScalarsInABlock / std::ssize(kernel.exprs);
  return std::bit_floor<uint64_t>(std::clamp<int64_t>(affordable, 1, kernel.loops[kernel.vector_loop].step));
}

bool WritesWholeLines(const Kernel& kernel, int step) {
  return std::ranges::all_of(kernel.stores, [&](const Store& store) {
    return step * kernel.streams[kernel.exprs[store.place].immediate].span % kCacheLineBytes == 0;
  });
}

// Whether a reduced loop inside the vector loop moves a stream that the vector loop moves too.
bool JumpsBetweenRows(const Kernel& kernel) {
  return kernel.vector_loop + 1 < kernel.loop_count() &&
         std::ranges::any_of(kernel.streams, [&](const Kernel::StreamForm& stream) {
           return stream.baked_strides[kernel.vector_loop] != 0 && stream.baked_strides.back() != 0;
         });
}

double CostForEachIteration(const Kernel& kernel, const VectorProgram& program, const VectorTarget& target) {
  const Kernel::LoopForm& loop = kernel.loops[kernel.vector_loop];
  const double overhead = JumpsBetweenRows(kernel) ? kRowJumpCost : kLoopCost;
  const double block =
      BlockCost(kernel, program, target) + (loop.baked_extent == program.step ? 0 : overhead);
  if (!loop.baked_extent) return block / program.step;
  return block * static_cast<double>(CeilDiv(*loop.baked_extent, program.step)) /
         static_cast<double>(*loop.baked_extent);
}

// Whether the body has a short reduction whose terms could be lanes.
bool HasAdjacentTerms(const Kernel& kernel, ScalarBody& body) {
  const bool has_row_of_terms = kernel.stores.size() > 1 && kernel.stores[0].place == kernel.stores[1].place;
  if (has_row_of_terms) return !kernel.loops[kernel.vector_loop].reduced;
  return std::ranges::any_of(std::views::iota(0, static_cast<ExprId>(kernel.exprs.size())),
                             [&](ExprId id) { return !body.AdjacentTerms(id).empty(); });
}

std::string NameOf(LaneOrder order) {
  if (order == LaneOrder::kTerms) return "lanes along the terms of each total";
  return order == LaneOrder::kOutput ? "lanes in output order" : "one vector for each plane";
}

}  // namespace

VectorProgram Vectorize(const Kernel& kernel, const VectorTarget& target) {
  ScalarBody body(kernel);
  std::vector<LaneOrder> orders = {LaneOrder::kOutput, LaneOrder::kPlanes};
  if (HasAdjacentTerms(kernel, body)) orders.push_back(LaneOrder::kTerms);
  std::vector<Candidate> candidates;
  for (int step = 1; step <= LongestStep(kernel); step *= 2) {
    // Non-temporal stores are quick only in whole cache lines. The longest step is the last resort.
    const bool streams_part_lines = kernel.bypasses_cache && !WritesWholeLines(kernel, step);
    if (streams_part_lines && step < LongestStep(kernel)) continue;
    for (LaneOrder order : orders) {
      if (order == LaneOrder::kPlanes && step == 1) continue;
      VectorProgram program = VectorizeBlock(kernel, body, target, step, order);
      program.strategy = NameOf(order);
      candidates.push_back({CostForEachIteration(kernel, program, target), std::move(program)});
    }
  }
  const double least = std::ranges::min_element(candidates, {}, &Candidate::cost)->cost;
  const auto preference = [&](const Candidate& candidate) {
    return std::tuple(candidate.cost > least * kTolerance, candidate.program.step, candidate.cost);
  };
  return std::move(std::ranges::min_element(candidates, {}, preference)->program);
}

}  // namespace bitlathe
