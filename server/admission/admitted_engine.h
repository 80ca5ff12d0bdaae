// An Engine behind the server's limits. A refusal names the flag that would lift it.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "bitlathe/v1/engine.pb.h"
#include "runtime/engine.h"
#include "server/admission/admission.h"

namespace bitlathe::server {

// Thread-safe.
class AdmittedEngine {
 public:
  struct Options : Engine::Options {
    Strategy default_strategy = Strategy::kQuickest;

    // Of one call.
    int64_t max_output_bytes = int64_t{16} << 30;
    int64_t max_temporary_bytes = int64_t{16} << 30;
    int64_t max_work = int64_t{1} << 40;  // As GraphCost counts it.

    Admission::Limits admission;
    ProgramLimits program_limits;
    int64_t max_held_program_bytes = int64_t{4} << 30;  // Of all parsed programs and plans.
  };

  static StatusOr<std::unique_ptr<AdmittedEngine>> Create(Options options);

  const Options& options() const { return options_; }
  // Callers pass its gates for messages and inputs, and this class the others.
  Admission& admission() { return admission_; }
  // For work that needs no admitting here. Its planning still takes turns.
  Engine& core() { return *engine_; }

  // A long program waits for its turn.
  StatusOr<std::shared_ptr<const RegisteredProgram>> Register(const v1::Program& message, CallReport& report);

  // As the engine's, for a call that will run: it must be within the limits on outputs and work.
  StatusOr<PreparedCall> Prepare(Invocation invocation, CallReport& report);

  // Waits for room. The outputs keep it, since a reply that is read slowly holds them long after its call.
  StatusOr<Tensors> Run(const PreparedCall& call, v1::EngineKind kind, CallReport& report);

  v1::Stats stats() const;

 private:
  explicit AdmittedEngine(Options options);

  Engine::Options OptionsOfCore();
  Status CheckOutputBytes(const PreparedCall& call) const;
  Status CheckWork(const PreparedCall& call) const;
  bool IsTooLarge(const Runnable& runnable, const Operands& operands) const;
  StatusOr<Gate::Pass> Admit(const Runnable& runnable, const Operands& operands, CallReport& report);

  const Options options_;
  Admission admission_;
  Quota program_memory_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace bitlathe::server
