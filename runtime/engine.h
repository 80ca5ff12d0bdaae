// The service without its transport: programs and tensors in, tensors out.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "runtime/admission.h"
#include "runtime/background_queue.h"
#include "runtime/buffer_pool.h"
#include "runtime/call.h"
#include "runtime/native_backend.h"
#include "runtime/plan_cache.h"
#include "runtime/program_registry.h"

namespace bitlathe {

// Thread-safe, and no method throws. A CheckpointScope around a call can stop it.
//
//   Call call{.arguments = {{"packed", frame}}};
//   BITLATHE_TRY(engine.Register(message, call));
//   BITLATHE_TRY(engine.Prepare(call));
//   BITLATHE_TRY(engine.Run(call));  // Fills call.outputs.
class Engine {
 public:
  struct Options {
    NativeBackend::Options native;
    v1::EngineKind default_engine = v1::ENGINE_KIND_AUTO;
    // A process that makes one call has no use for code that arrives after it.
    bool compile_in_background = true;
    // Told when AUTO falls back on the interpreter because a compile failed.
    std::function<void(const Status&)> on_compile_failure;

    // Of one call.
    int64_t max_output_bytes = int64_t{16} << 30;
    int64_t max_temporary_bytes = int64_t{16} << 30;
    int64_t max_work = int64_t{1} << 40;  // As GraphCost counts it.

    Admission::Limits admission;
    ProgramLimits program_limits;
    int64_t max_idle_buffer_bytes = int64_t{2} << 30;
    int64_t max_programs = 4096;
    int64_t max_plans = 4096;
    int64_t max_held_program_bytes = int64_t{4} << 30;  // Of all parsed programs and plans.
  };

  static StatusOr<std::unique_ptr<Engine>> Create(Options options);

  const Options& options() const { return options_; }
  ProgramRegistry& programs() { return programs_; }
  BufferPool& pool() { return pool_; }
  // Callers pass its gates for messages and inputs, and the engine the others.
  Admission& admission() { return admission_; }

  // As programs().Register, but a long program waits for its turn.
  Status Register(const v1::Program& message, Call& call);

  // Checks the program against the call's arguments and destinations, and works out its outputs'
  // types. Arguments that decide no shape need no data.
  Status Prepare(Call& call);

  // Waits until a prepared call's machine code is loaded.
  Status Compile(Call& call);

  // Computes a prepared call's outputs. After a failure, destinations that overlap an argument are as
  // they were, and the others hold unspecified values.
  Status Run(Call& call);

  StatusOr<std::string> Explain(Call& call, v1::Stage stage);

  v1::Stats stats() const;

  // For a server that is stopping, which a hung compile must not hold up.
  void StopCompiling() { native_->StopCompiling(); }

 private:
  explicit Engine(Options options);

  static Status CheckDestinations(const Call& call);
  Status CheckOutputBytes(const Call& call) const;
  Status CheckWork(const Call& call) const;
  StatusOr<std::shared_ptr<const Executable>> Load(PreparedProgram& prepared, v1::Report* report);
  // Null means the interpreter.
  StatusOr<std::shared_ptr<const Executable>> ChooseCode(Call& call);
  StatusOr<std::shared_ptr<const Executable>> LoadIfWorthWaiting(Call& call);
  void CompileInBackground(const std::shared_ptr<PreparedProgram>& prepared);
  void NoteCompileFailure(PreparedProgram& prepared, const Status& failure) const;
  StatusOr<Gate::Pass> Admit(Call& call, const Executable* code, int64_t result_bytes);
  Status Compute(const Call& call, const Executable* code, std::span<const Tensor> results);

  const Options options_;
  Admission admission_;
  BufferPool pool_;
  Quota program_memory_;
  ProgramRegistry programs_;
  PlanCache plans_;
  std::unique_ptr<NativeBackend> native_;
  std::atomic<int64_t> jit_runs_ = 0;
  std::atomic<int64_t> interpreter_runs_ = 0;
  BackgroundQueue background_;  // Last, so that it stops before what its tasks use.
};

}  // namespace bitlathe
