#include "server/admission/admitted_engine.h"

#include <algorithm>
#include <utility>

#include "proto/engine_codec.h"

namespace bitlathe::server {
namespace {

// The caches bound how many of these they hold, and each call holds one.
constexpr int64_t kUncountedProgramBytes = int64_t{256} << 10;

bool HasDestination(const Operands& operands, size_t output) {
  return output < operands.destinations.size() && operands.destinations[output].data() != nullptr;
}

// A lack of room says nothing about the kernel, so it must not be remembered as a failed compile.
Gate::Pass OrInterrupt(StatusOr<Gate::Pass> pass) {
  if (!pass.ok()) throw Interrupted{pass.status()};
  return *std::move(pass);
}

}  // namespace

AdmittedEngine::AdmittedEngine(Options options)
    : options_(std::move(options)),
      admission_(options_.admission),
      program_memory_(admission_.total().Part(options_.max_held_program_bytes, kUncountedProgramBytes,
                                              "bytes for programs and plans (--max-held-program-bytes)")) {}

StatusOr<std::unique_ptr<AdmittedEngine>> AdmittedEngine::Create(Options options) {
  std::unique_ptr<AdmittedEngine> admitted(new AdmittedEngine(std::move(options)));
  BITLATHE_ASSIGN(admitted->engine_, Engine::Create(admitted->OptionsOfCore()));
  return admitted;
}

Engine::Options AdmittedEngine::OptionsOfCore() {
  Engine::Options core = options_;
  core.max_interpreter_bytes = options_.max_temporary_bytes;
  // The two caches take half. The rest is for what calls and models hold after its eviction.
  core.max_cache_bytes = std::min(options_.max_held_program_bytes / 4, core.max_cache_bytes);
  core.native.max_cached_kernels_name = "--max-kernels";
  core.native.workers.max_seconds_name = "--max-compile-seconds";
  core.native.workers.max_bytes_name = "--max-compile-bytes";
  core.native.workers.on_queueing = [] { return OrInterrupt(CallerShare::WaitToCompile()); };
  core.native.workers.on_compiling = [this] { return OrInterrupt(admission_.AdmitCompile()); };
  core.hooks.on_planning = [this](CallReport& report) {
    return std::make_shared<Admission::Planning>(admission_, &report);
  };
  core.hooks.on_keeping = [this](int64_t bytes) { return program_memory_.Take(bytes); };
  core.hooks.measure = [this](const PreparedCall& call, CallReport& report) -> StatusOr<Tensor> {
    BITLATHE_TRY(CheckWork(call));
    BITLATHE_ASSIGN(const Tensors outputs, Run(call, v1::ENGINE_KIND_UNSPECIFIED, report));
    return outputs.front();
  };
  return core;
}

StatusOr<std::shared_ptr<const RegisteredProgram>> AdmittedEngine::Register(const v1::Program& message,
                                                                            CallReport& report) {
  const Admission::Planning planning(admission_, &report);
  return RegisterMessage(engine_->programs(), message, options_.program_limits, report);
}

StatusOr<PreparedCall> AdmittedEngine::Prepare(Invocation invocation, CallReport& report) {
  BITLATHE_ASSIGN(PreparedCall call, engine_->Prepare(std::move(invocation), report));
  BITLATHE_TRY(CheckOutputBytes(call));
  BITLATHE_TRY(CheckWork(call));
  return call;
}

Status AdmittedEngine::CheckOutputBytes(const PreparedCall& call) const {
  int64_t bytes = 0;
  for (size_t output = 0; const auto& [name, type] : call.output_types()) {
    if (HasDestination(call.operands, output++)) continue;
    bytes += type.byte_size();
    if (bytes <= options_.max_output_bytes) continue;
    return absl::ResourceExhaustedError(
        fmt::format("output '{}', {}, takes the outputs past the limit of {} bytes (--max-output-bytes)",
                    name, ToString(type), options_.max_output_bytes));
  }
  return OkStatus();
}

Status AdmittedEngine::CheckWork(const PreparedCall& call) const {
  const double work = call.program->cost().work;
  if (work <= static_cast<double>(options_.max_work)) return OkStatus();
  return absl::ResourceExhaustedError(fmt::format(
      "the program computes {:.0f} elements, past the limit of {} (--max-work)", work, options_.max_work));
}

StatusOr<Tensors> AdmittedEngine::Run(const PreparedCall& call, v1::EngineKind kind, CallReport& report) {
  BITLATHE_TRY(
      call.program->CheckInputsHaveData(call.operands.inputs));  // Before it costs a compile or a wait.
  BITLATHE_ASSIGN(const Strategy strategy, FromMessage(kind, options_.default_strategy));
  BITLATHE_ASSIGN(Runnable runnable, engine_->Load(call.program, strategy, report));
  if (strategy == Strategy::kQuickest && runnable.code == nullptr && IsTooLarge(runnable, call.operands)) {
    // The interpreter's temporaries must not shut out a size that kernels can do.
    BITLATHE_ASSIGN(runnable, engine_->Load(call.program, Strategy::kCompile, report));
  }
  BITLATHE_ASSIGN(const Gate::Pass pass, Admit(runnable, call.operands, report));
  BITLATHE_ASSIGN(Tensors outputs, engine_->Run(runnable, call.operands, report));
  for (size_t output = 0; output < outputs.size(); ++output) {
    if (!HasDestination(call.operands, output)) outputs[output] = Holding(outputs[output], pass);
  }
  return outputs;
}

bool AdmittedEngine::IsTooLarge(const Runnable& runnable, const Operands& operands) const {
  const MemoryNeed need = Engine::MemoryFor(runnable, operands);
  return static_cast<double>(need.result_bytes) + need.temporary_bytes >
         static_cast<double>(admission_.most_result_bytes());
}

StatusOr<Gate::Pass> AdmittedEngine::Admit(const Runnable& runnable, const Operands& operands,
                                           CallReport& report) {
  const MemoryNeed need = Engine::MemoryFor(runnable, operands);
  if (need.temporary_bytes > static_cast<double>(options_.max_temporary_bytes)) {
    return absl::ResourceExhaustedError(
        fmt::format("{} would hold {:.0f} bytes of temporaries, past the limit of {} (--max-temporary-bytes)",
                    runnable.code != nullptr ? "the kernels" : "the interpreter", need.temporary_bytes,
                    options_.max_temporary_bytes));
  }
  return admission_.AdmitResults(need.result_bytes + static_cast<int64_t>(need.temporary_bytes), &report);
}

v1::Stats AdmittedEngine::stats() const {
  v1::Stats stats = ToMessage(engine_->stats());
  stats.set_refused_requests(admission_.room().refused);
  stats.set_queued_requests(admission_.room().waiting);
  stats.set_in_flight_bytes(admission_.in_flight_bytes());
  return stats;
}

}  // namespace bitlathe::server
