#include "compiler/eval/cost.h"

#include <algorithm>
#include <vector>

#include "compiler/analysis/needed_regions.h"
#include "compiler/eval/routines.h"

namespace bitlathe {
namespace {

double CountOf(const std::optional<Region>& region) {
  return region ? static_cast<double>(ElementCount(ShapeOf(*region))) : 0;
}

bool IsFree(Op op) {
  return op == Op::kInput || op == Op::kConstant || op == Op::kView || op == Op::kDynamicSlice;
}

bool MayShareOperand(Op op) {
  return op == Op::kView || op == Op::kDynamicSlice || op == Op::kReshape || op == Op::kReinterpret ||
         op == Op::kRequire;
}

}  // namespace

GraphCost CostOf(const Graph& graph) {
  const std::vector<NodeId> roots = RootNodes(graph);
  const std::vector<std::optional<Region>> needed = NeededRegions(graph, roots);

  // The node after which each value's memory is released. A view keeps its operand's.
  std::vector<NodeId> last_use(graph.size());
  for (const NodeId root : roots) last_use[root] = graph.size();
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (!needed[id]) continue;
    const Node& node = graph[id];
    for (const NodeId operand : node.operands) {
      last_use[operand] = std::max(last_use[operand], MayShareOperand(node.op) ? last_use[id] : id);
    }
  }

  GraphCost cost;
  for (const NodeId root : roots) cost.work += CountOf(needed[root]);
  std::vector<double> released_after(graph.size() + 1);
  double held = 0;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    if (const std::optional<Region>& region = needed[id]; region && !IsFree(node.op)) {
      double work = CountOf(region);
      const double bytes = work * ByteSize(node.dtype());
      double scratch = 0;
      const bool is_routine = HasTrait(node.op, kRoutine);
      if (is_routine || node.op == Op::kReduce || node.op == Op::kPackBits) {
        work = std::max(work, CountOf(RegionsOfOperands(graph, id, *region).back()));
      }
      if (is_routine) {
        scratch = RoutineScratchBytes(node);
        if (NeedsRowMajorOperands(node.op)) scratch += work * ByteSize(graph[node.operands[0]].dtype());
      }
      held += bytes;
      released_after[last_use[id]] += bytes;
      cost.work += work;
      cost.interpreter_bytes = std::max(cost.interpreter_bytes, held + scratch);
    }
    held -= released_after[id];
  }
  return cost;
}

}  // namespace bitlathe
