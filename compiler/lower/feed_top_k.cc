#include "compiler/lower/feed_top_k.h"

#include <algorithm>

#include "compiler/eval/top_k_of_strips.h"
#include "compiler/lower/streaming.h"

namespace bitlathe {
namespace {

// The loop that walks along the rows of `buffer`, if the kernel can write rows of another length as well.
std::optional<int> LoopAlongRows(const Kernel& kernel, const Launch& launch, int buffer,
                                 const TopKTask& task) {
  const int64_t size = ByteSize(task.dtype);
  const auto is_whole_rows = [&](int64_t bytes) { return bytes % (task.length * size) == 0; };
  const std::vector<int> stored = StoredStreams(kernel);
  const Dims& strides = launch.streams[stored[0]].strides;
  const int along = static_cast<int>(std::ranges::find(strides, size) - strides.begin());
  if (along == kernel.loop_count() || launch.extents[along] != task.length) return std::nullopt;
  if (kernel.loops[along].reduced || kernel.loops[along].baked_extent || !launch.checks.empty())
    return std::nullopt;
  if (std::ranges::count(launch.streams, buffer, &Launch::StreamPlace::buffer) != std::ssize(stored))
    return std::nullopt;
  for (const int stream : stored) {
    const Launch::StreamPlace& place = launch.streams[stream];
    const Kernel::StreamForm& form = kernel.streams[stream];
    if (place.buffer != buffer || form.span != size || !is_whole_rows(place.start)) return std::nullopt;
    for (int loop = 0; loop < kernel.loop_count(); ++loop) {
      const int64_t stride = place.strides[loop];
      const bool can_change = is_whole_rows(stride) && form.baked_strides[loop].value_or(0) == 0;
      if (loop == along ? stride != size : !can_change) return std::nullopt;
    }
  }
  return along;
}

}  // namespace

void FeedTopK(Plan& plan) {
  std::vector<std::vector<size_t>> users(plan.buffers.size());
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    for (const int buffer : plan.steps[step].Buffers()) {
      if (users[buffer].empty() || users[buffer].back() != step) users[buffer].push_back(step);
    }
  }
  const auto is_private = [&](int buffer, size_t user_count) {
    return plan.buffers[buffer].kind == Buffer::Kind::kTemporary && users[buffer].size() == user_count;
  };

  for (size_t step = 0; step < plan.steps.size(); ++step) {
    auto* top_k = std::get_if<RoutineStep>(&plan.steps[step].work);
    if (top_k == nullptr || top_k->node.op != Op::kTopK) continue;
    top_k->is_result_read = !top_k->elements || !is_private(top_k->result, 1);
    const int source = top_k->operands[0].buffer;
    auto* launch = is_private(source, 2) ? std::get_if<Launch>(&plan.steps[users[source][0]].work) : nullptr;
    if (launch == nullptr || !Strips::For(top_k->AsTopK())) continue;
    launch->strip_loop = LoopAlongRows(plan.kernels[launch->kernel].kernel, *launch, source, top_k->AsTopK());
  }

  std::vector<Step> steps;
  const auto is_feeder = [&](size_t step) {
    const auto* launch = std::get_if<Launch>(&plan.steps[step].work);
    return launch != nullptr && launch->strip_loop;
  };
  for (size_t step = 0; step < plan.steps.size(); ++step) {
    if (is_feeder(step)) continue;
    if (const auto* routine = std::get_if<RoutineStep>(&plan.steps[step].work)) {
      const size_t writer = users[routine->operands[0].buffer][0];
      if (routine->node.op == Op::kTopK && is_private(routine->operands[0].buffer, 2) && is_feeder(writer))
        steps.push_back(plan.steps[writer]);
    }
    steps.push_back(plan.steps[step]);
  }
  plan.steps = std::move(steps);
}

}  // namespace bitlathe
