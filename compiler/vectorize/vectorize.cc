#include "compiler/vectorize/vectorize.h"

#include <algorithm>
#include <limits>

#include "compiler/vectorize/block.h"
#include "compiler/vectorize/cost.h"

namespace bitlathe {
namespace {

// Bounds the size of the code, and so the time to compile it.
constexpr int64_t kMaxStoredLanes = 512;
constexpr int64_t kMaxScalarsInABlock = 40'000;

constexpr double kLoopCost = 2;
// A reduced loop inside the vector loop jumps from row to row, and wants whole cache lines of each.
constexpr double kRowJumpCost = 12;
// A longer step is more code, so it has to be this much cheaper.
constexpr double kWorthwhileGain = 0.93;

double CostForEachIteration(const Kernel& kernel, const VectorProgram& program, const VectorTarget& target) {
  const Kernel::Loop& loop = kernel.loops[kernel.vector_loop];
  const double overhead = kernel.vector_loop + 1 == kernel.loop_count() ? kLoopCost : kRowJumpCost;
  const double block =
      BlockCost(kernel, program, target) + (loop.baked_extent == program.step ? 0 : overhead);
  if (!loop.baked_extent) return block / program.step;
  return block * static_cast<double>(CeilDiv(*loop.baked_extent, program.step)) /
         static_cast<double>(*loop.baked_extent);
}

}  // namespace

VectorProgram Vectorize(const Kernel& kernel, const VectorTarget& target) {
  ScalarBody body(kernel);
  VectorProgram best;
  double best_cost = std::numeric_limits<double>::infinity();
  for (int step = 1; step <= kernel.loops[kernel.vector_loop].step; step *= 2) {
    if (step > 1 && (step * std::ssize(kernel.stores) > kMaxStoredLanes ||
                     step * std::ssize(kernel.exprs) > kMaxScalarsInABlock)) {
      break;
    }
    for (LaneOrder order : {LaneOrder::kOutput, LaneOrder::kPlanes}) {
      if (order == LaneOrder::kPlanes && step == 1) continue;
      VectorProgram program = VectorizeBlock(kernel, body, target, step, order);
      const double cost = CostForEachIteration(kernel, program, target);
      if (cost >= best_cost * (step == best.step ? 1 : kWorthwhileGain)) continue;
      best = std::move(program);
      best.strategy = order == LaneOrder::kOutput ? "lanes in output order" : "one vector for each plane";
      best_cost = cost;
    }
  }
  return best;
}

}  // namespace bitlathe
