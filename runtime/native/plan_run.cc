#include "runtime/native/plan_run.h"

#include <absl/container/flat_hash_map.h>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/routines.h"
#include "compiler/eval/top_k_of_strips.h"
#include "runtime/native/kernel_call.h"

namespace bitlathe {
namespace {

// A step, with the one before it if that computes its rows in strips.
struct Turn {
  const Step& step;
  const Step* feeder;

  std::vector<int> LastUses() const {
    std::vector<int> buffers = step.last_uses;
    if (feeder == nullptr) return buffers;
    std::erase(buffers, routine()->operands[0].buffer);
    buffers.insert(buffers.end(), feeder->last_uses.begin(), feeder->last_uses.end());
    return buffers;
  }
  const RoutineStep* routine() const { return std::get_if<RoutineStep>(&step.work); }
};

Status ForEachTurn(const Plan& plan, absl::FunctionRef<Status(const Turn&)> take) {
  const Step* feeder = nullptr;
  for (const Step& step : plan.steps) {
    const auto* launch = std::get_if<Launch>(&step.work);
    if (launch != nullptr && launch->strip_loop) {
      feeder = &step;
    } else {
      BITLATHE_TRY(take({step, std::exchange(feeder, nullptr)}));
    }
  }
  return OkStatus();
}

class PlanRun {
 public:
  PlanRun(const Plan& plan, std::span<const KernelFunction> functions, Launcher& launcher, BufferPool& pool)
      : plan_(plan), functions_(functions), launcher_(launcher), pool_(pool) {}

  Status Run(std::span<const Tensor> inputs, std::span<const Tensor> outputs) && {
    for (const Buffer& buffer : plan_.buffers) {
      const Tensor* tensor = &buffer.constant;
      if (buffer.kind == Buffer::Kind::kInput) tensor = &inputs[buffer.port];
      if (buffer.kind == Buffer::Kind::kOutput) tensor = &outputs[buffer.port];
      BITLATHE_CHECK(buffer.kind == Buffer::Kind::kTemporary || tensor->type() == buffer.type);
      addresses_.push_back(tensor->data());
    }
    absl::flat_hash_map<int, Tensor> temporaries;
    return ForEachTurn(plan_, [&](const Turn& turn) -> Status {
      Checkpoint();
      for (int buffer : turn.step.first_uses) {
        BITLATHE_ASSIGN(temporaries[buffer], pool_.Allocate(plan_.buffers[buffer].type));
        addresses_[buffer] = temporaries[buffer].data();
      }
      BITLATHE_TRY(Take(turn));
      for (int buffer : turn.LastUses()) temporaries.erase(buffer);
      return OkStatus();
    });
  }

 private:
  Status Take(const Turn& turn) {
    const RoutineStep* routine = turn.routine();
    if (routine == nullptr) return RunLaunch(std::get<Launch>(turn.step.work));
    if (turn.feeder != nullptr) return RunInStrips(std::get<Launch>(turn.feeder->work), *routine);
    if (routine->node.op == Op::kTopK) {
      FindTopK(TaskOf(*routine), addresses_[routine->operands[0].buffer], launcher_);
      return OkStatus();
    }
    absl::InlinedVector<Tensor, 3> operands;
    for (const auto& [buffer, dtype, layout] : routine->operands)
      operands.emplace_back(TensorType{dtype, layout.shape}, layout.strides,
                            addresses_[buffer] + layout.offset, nullptr);
    RunRoutine(routine->node, operands, Tensor(routine->node.type, addresses_[routine->result], nullptr),
               launcher_);
    return OkStatus();
  }

  Status RunLaunch(const Launch& launch) {
    const std::optional<KernelFault> fault = launcher_.Run(plan_, launch, functions_, addresses_);
    if (!fault) return OkStatus();
    const Plan::Check& check = plan_.checks[launch.checks[fault->check]];
    return check.range.Failure(check.dtype, fault->value);
  }

  TopKTask TaskOf(const RoutineStep& top_k) const {
    TopKTask task = top_k.AsTopK();
    if (top_k.is_result_read) task.positions = addresses_[top_k.result];
    if (top_k.elements) task.elements = addresses_[*top_k.elements];
    return task;
  }

  Status RunInStrips(const Launch& launch, const RoutineStep& top_k) {
    const TopKTask task = TaskOf(top_k);
    const Strips strips = Strips::For(task).value();
    std::vector<Tensor> held(std::min<int64_t>(launcher_.threads(), strips.most_threads));
    std::vector<std::byte*> memory;
    for (Tensor& strip : held) {
      BITLATHE_ASSIGN(strip, pool_.Allocate({DType::kUint8, {strips.bytes}}));
      memory.push_back(strip.data());
    }
    const Kernel& kernel = plan_.kernels[launch.kernel].kernel;
    const int along = launch.strip_loop.value();
    const auto compute = [&](int64_t first, int64_t count, std::byte* strip) {
      KernelCall call(kernel, launch.Part(along, first, count), functions_[launch.kernel], addresses_);
      for (int stream = 0; stream < launch.streams.size(); ++stream) {
        const auto& [buffer, start, strides] = launch.streams[stream];
        if (buffer != top_k.operands[0].buffer) continue;
        call.start(stream) = reinterpret_cast<intptr_t>(strip + start / task.length * count);
        for (int loop = 0; loop < kernel.loop_count(); ++loop) {
          if (loop != along) call.stride(stream, loop) = strides[loop] / task.length * count;
        }
      }
      call.Run();
    };
    FindTopKOfStrips(task, memory, compute, launcher_);
    return OkStatus();
  }

  const Plan& plan_;
  std::span<const KernelFunction> functions_;
  Launcher& launcher_;
  BufferPool& pool_;
  absl::InlinedVector<std::byte*, 16> addresses_;
};

double ScratchBytes(const Turn& turn) {
  if (turn.routine() == nullptr) return 0;
  if (turn.feeder == nullptr) return RoutineScratchBytes(turn.routine()->node);
  return static_cast<double>(Strips::For(turn.routine()->AsTopK()).value().scratch_bytes);
}

}  // namespace

Status RunPlan(const Plan& plan, std::span<const KernelFunction> functions, std::span<const Tensor> inputs,
               std::span<const Tensor> outputs, Launcher& launcher, BufferPool& pool) {
  return PlanRun(plan, functions, launcher, pool).Run(inputs, outputs);
}

double PeakTemporaryBytes(const Plan& plan) {
  const auto bytes_of = [&](int buffer) {
    return static_cast<double>(BufferPool::BytesTakenBy(plan.buffers[buffer].type.byte_size()));
  };
  double held = 0;
  double most = 0;
  ForEachTurn(plan, [&](const Turn& turn) {
    for (int buffer : turn.step.first_uses) held += bytes_of(buffer);
    most = std::max(most, held + ScratchBytes(turn));
    for (int buffer : turn.LastUses()) held -= bytes_of(buffer);
    return OkStatus();
  }).IgnoreError();
  return most;
}

}  // namespace bitlathe
