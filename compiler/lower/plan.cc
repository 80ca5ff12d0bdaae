#include "compiler/lower/plan.h"

namespace bitlathe {

Launch Launch::Part(int loop, int64_t first, int64_t count) const {
  Launch part = *this;
  part.extents[loop] = count;
  for (StreamPlace& stream : part.streams) stream.start += first * stream.strides[loop];
  return part;
}

TopKTask RoutineStep::AsTopK() const {
  return TopKTask::Of({operands[0].dtype, operands[0].layout.shape}, node.shape().back(),
                      node.as<TopKAttrs>().largest);
}

std::vector<int> Step::Buffers() const {
  std::vector<int> buffers;
  if (const auto* routine = std::get_if<RoutineStep>(&work)) {
    for (const RoutineStep::Operand& operand : routine->operands) buffers.push_back(operand.buffer);
    buffers.push_back(routine->result);
    if (routine->elements) buffers.push_back(*routine->elements);
    return buffers;
  }
  for (const Launch::StreamPlace& stream : std::get<Launch>(work).streams) {
    if (stream.buffer != Launch::kNoBuffer) buffers.push_back(stream.buffer);
  }
  return buffers;
}

}  // namespace bitlathe
