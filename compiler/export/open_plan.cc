#include "compiler/export/open_plan.h"

#include <algorithm>

#include "compiler/export/refusal.h"

namespace bitlathe {
namespace {

bool SameBuffer(const Buffer& a, const Buffer& b) {
  return a.kind == b.kind && a.port == b.port && a.type.dtype == b.type.dtype &&
         (a.kind != Buffer::Kind::kConstant || ConstantAttrs{a.constant} == ConstantAttrs{b.constant});
}

bool DifferOnlyInSizes(const Plan& a, const Plan& b) {
  const auto same_step = [&](const Step& first, const Step& second) {
    if (first.work.index() != second.work.index()) return false;
    if (const auto* x = std::get_if<RoutineStep>(&first.work)) {
      const auto& y = std::get<RoutineStep>(second.work);
      return x->operands[0].buffer == y.operands[0].buffer && x->operands[0].dtype == y.operands[0].dtype &&
             x->result == y.result && x->elements == y.elements && x->node.attrs == y.node.attrs;
    }
    const auto& x = std::get<Launch>(first.work);
    const auto& y = std::get<Launch>(second.work);
    return a.kernels[x.kernel].key == b.kernels[y.kernel].key &&
           std::ranges::equal(x.streams, y.streams, {}, &Launch::StreamPlace::buffer,
                              &Launch::StreamPlace::buffer);
  };
  return std::ranges::equal(a.buffers, b.buffers, SameBuffer) &&
         std::ranges::equal(a.steps, b.steps, same_step);
}

// A launch's arguments, or the rows, length and k of a top-k.
std::vector<int64_t> SizesOf(const Step& step) {
  if (const auto* top_k = std::get_if<RoutineStep>(&step.work)) {
    const Shape& values = top_k->operands[0].layout.shape;
    return {ElementCount(values) / values.back(), values.back(), top_k->node.shape().back()};
  }
  const auto& launch = std::get<Launch>(step.work);
  std::vector<int64_t> sizes(launch.extents.begin(), launch.extents.end());
  for (const Launch::StreamPlace& stream : launch.streams) {
    sizes.push_back(stream.start);
    sizes.insert(sizes.end(), stream.strides.begin(), stream.strides.end());
  }
  sizes.insert(sizes.end(), launch.parameters.begin(), launch.parameters.end());
  return sizes;
}

class Fitter {
 public:
  Fitter(const SamplePoints& points, std::span<const Plan> plans)
      : points_(points), plans_(plans), plan_(plans[0]) {}

  StatusOr<OpenPlan> Run() && {
    open_.buffers = plan_.buffers;
    open_.scratch_offsets.resize(plan_.buffers.size());
    for (size_t step = 0; step < plan_.steps.size(); ++step) {
      for (const int buffer : plan_.steps[step].first_uses) BITLATHE_TRY(Allocate(buffer));
      BITLATHE_TRY(AddStep(step));
      for (const int buffer : plan_.steps[step].last_uses) {
        BITLATHE_ASSIGN(const Polynomial bytes, BytesOf(buffer));
        free_.push_back({open_.scratch_offsets[buffer], bytes});
      }
    }
    return std::move(open_);
  }

 private:
  struct Slot {
    Polynomial offset;
    Polynomial bytes;
  };

  StatusOr<Polynomial> Fit(const std::function<int64_t(size_t)>& value_at) const {
    const std::optional<Polynomial> fit = points_.Fit(value_at);
    if (!fit) return Irregular("the program's loops");
    return *fit;
  }

  StatusOr<Polynomial> BytesOf(int buffer) const {
    return Fit([&](size_t sample) { return plans_[sample].buffers[buffer].type.byte_size(); });
  }

  // Which of two sizes is larger may depend on the extents, so only a slot of the same size is reused.
  Status Allocate(int buffer) {
    BITLATHE_ASSIGN(const Polynomial bytes, BytesOf(buffer));
    if (const auto slot = std::ranges::find(free_, bytes, &Slot::bytes); slot != free_.end()) {
      open_.scratch_offsets[buffer] = slot->offset;
      free_.erase(slot);
    } else {
      open_.scratch_offsets[buffer] = std::exchange(open_.scratch_bytes, open_.scratch_bytes + bytes);
    }
    return OkStatus();
  }

  Status AddStep(size_t step) {
    std::vector<std::vector<int64_t>> samples;
    for (const Plan& plan : plans_) samples.push_back(SizesOf(plan.steps[step]));
    std::vector<Polynomial> sizes;
    for (size_t i = 0; i < samples[0].size(); ++i) {
      BITLATHE_ASSIGN(sizes.emplace_back(), Fit([&](size_t sample) { return samples[sample][i]; }));
    }

    if (const auto* top_k = std::get_if<RoutineStep>(&plan_.steps[step].work)) {
      open_.steps.emplace_back(OpenTopK{top_k->operands[0].buffer, top_k->result, top_k->elements,
                                        top_k->operands[0].dtype, top_k->node.as<TopKAttrs>().largest,
                                        sizes[0], sizes[1], sizes[2]});
      open_.guards.insert(open_.guards.end(), {sizes[0] - 1, sizes[1] - sizes[2], sizes[2] - 1});
      return OkStatus();
    }
    const auto& launch = std::get<Launch>(plan_.steps[step].work);
    const Kernel& kernel = plan_.kernels[launch.kernel].kernel;
    // The vector loop has forms with shorter steps to fall back on, but a tiled loop has not.
    for (int loop = 0; loop < kernel.loop_count(); ++loop)
      open_.guards.push_back(sizes[kernel.ExtentSlot(loop)] -
                             (loop == kernel.vector_loop ? 1 : kernel.loops[loop].step));
    OpenLaunch open{.kernel = kernel,
                    .transposes = launch.transposes,
                    .is_streamed = launch.is_streamed,
                    .arguments = std::move(sizes)};
    for (const Launch::StreamPlace& stream : launch.streams) open.buffers.push_back(stream.buffer);
    open_.steps.emplace_back(std::move(open));
    return OkStatus();
  }

  const SamplePoints& points_;
  std::span<const Plan> plans_;
  const Plan& plan_;
  OpenPlan open_;
  std::vector<Slot> free_;
};

}  // namespace

StatusOr<OpenPlan> OpenPlan::Fit(const SamplePoints& points, std::span<const Plan> plans) {
  for (const Step& step : plans[0].steps) {
    if (const auto* routine = std::get_if<RoutineStep>(&step.work);
        routine != nullptr && routine->node.op != Op::kTopK)
      return NotExportable("a library routine");
  }
  if (!std::ranges::all_of(plans, [&](const Plan& plan) { return DifferOnlyInSizes(plans[0], plan); }))
    return Irregular("the program's loops");
  return Fitter(points, plans).Run();
}

}  // namespace bitlathe
