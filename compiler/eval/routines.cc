#include "compiler/eval/routines.h"

#include "compiler/eval/positions.h"
#include "compiler/eval/scatter.h"
#include "compiler/eval/top_k.h"

namespace bitlathe {

void RunRoutine(const Node& node, std::span<const Tensor> operands, const Tensor& result, Helpers& helpers) {
  switch (node.op) {
    case Op::kTopK: {
      TopKTask task = TopKTask::Of(operands[0].type(), result.shape().back(), node.as<TopKAttrs>().largest);
      task.positions = result.data();
      return FindTopK(task, operands[0].RowMajor().data(), helpers);
    }
    case Op::kScatter:
      return ScatterElements(operands[0], operands[1], operands[2], node.as<ScatterAttrs>(), result, helpers);
    case Op::kPositions: return RepeatPositions(operands[0], result);
    default: BITLATHE_UNREACHABLE();
  }
}

bool NeedsRowMajorOperands(Op routine) { return routine == Op::kTopK; }

double RoutineScratchBytes(const Node& node) {
  return node.op == Op::kTopK ? TopKScratchBytes(node.shape().back()) : 0;
}

}  // namespace bitlathe
