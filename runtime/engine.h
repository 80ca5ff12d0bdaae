// The library that the server, the command and the Python extension hold: programs and tensors in, tensors
// out.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "compiler/base/buffer_pool.h"
#include "runtime/hooks.h"
#include "runtime/invocation.h"
#include "runtime/native/native_backend.h"
#include "runtime/programs/plan_cache.h"
#include "runtime/threads/background_queue.h"

namespace bitlathe {

// How long a call will wait for machine code. The interpreter gives the same bits.
enum class Strategy : uint8_t {
  kInterpret,
  // Never waits for the compiler: code that is neither in memory nor on disk compiles in the background.
  kCompiledIfReady,
  // Waits if compiling is quicker than interpreting, and otherwise compiles in the background.
  kQuickest,
  // Waits, and fails if the compile does.
  kCompile,
};

// What Explain can show.
enum class Stage : uint8_t {
  kGraph,
  kGraphDot,
  kRules,
  kOptimized,
  kOptimizedDot,
  kRegions,
  kLoops,
  kLlvm,
  kAssembly,
};

// What a run will allocate.
struct MemoryNeed {
  int64_t result_bytes = 0;
  double temporary_bytes = 0;  // The most at once.
};

// Thread-safe, and no method throws. A CheckpointScope around a call can stop it.
//
//   BITLATHE_ASSIGN(program, engine.programs().Register("raw10", parse, report));
//   BITLATHE_ASSIGN(call, engine.Prepare({program, {{"packed", frame}}}, report));
//   BITLATHE_ASSIGN(runnable, engine.Load(call.program, Strategy::kQuickest, report));
//   BITLATHE_ASSIGN(outputs, engine.Run(runnable, call.operands, report));
class Engine {
 public:
  struct Options {
    NativeBackend::Options native;
    // A process that makes one call has no use for code that arrives after it.
    bool compile_in_background = true;
    // Strategy::kQuickest waits for code sooner than let the interpreter hold more.
    int64_t max_interpreter_bytes = int64_t{16} << 30;

    int64_t max_idle_buffer_bytes = int64_t{2} << 30;
    int64_t max_programs = 4096;
    int64_t max_plans = 4096;
    int64_t max_cache_bytes = int64_t{256} << 20;  // Of parsed programs, and as much again of plans.
    Hooks hooks;
  };

  static StatusOr<std::unique_ptr<Engine>> Create(Options options);

  ProgramRegistry& programs() { return programs_; }
  BufferPool& pool() { return pool_; }

  // Checks the program against the arguments and destinations, and works out its outputs' types. Arguments
  // that decide no shape need no data. Where a size depends on bulk data, this runs the part that measures
  // it.
  StatusOr<PreparedCall> Prepare(Invocation invocation, CallReport& report);

  StatusOr<Runnable> Load(const std::shared_ptr<PreparedProgram>& program, Strategy strategy,
                          CallReport& report);

  static MemoryNeed MemoryFor(const Runnable& runnable, const Operands& operands);

  // Gives the outputs, in the program's order. After a failure, destinations that overlap an input are as
  // they were, and the others hold unspecified values.
  StatusOr<Tensors> Run(const Runnable& runnable, const Operands& operands, CallReport& report);

  // Shows what the three phases above would make of `invocation`.
  StatusOr<std::string> Explain(Invocation invocation, Stage stage, CallReport& report);

  EngineStats stats() const;

  // For a host that is stopping, which a hung compile must not hold up.
  void StopCompiling() { native_->StopCompiling(); }

 private:
  using Code = std::shared_ptr<const Executable>;

  explicit Engine(Options options);

  Options WithDefaultHooks(Options options);

  StatusOr<Code> ChooseCode(const std::shared_ptr<PreparedProgram>& program, Strategy strategy,
                            CallReport& report);
  StatusOr<Code> Compile(PreparedProgram& program, CallReport& report);
  Code TakeCodeOrQueue(const std::shared_ptr<PreparedProgram>& program, bool reads_disk, CallReport& report);
  void CompileInBackground(const std::shared_ptr<PreparedProgram>& program);
  void NoteCompileFailure(PreparedProgram& program, const Status& failure) const;

  const Options options_;
  BufferPool pool_;
  ProgramRegistry programs_;
  PlanCache plans_;
  std::unique_ptr<NativeBackend> native_;
  std::atomic<int64_t> compiled_runs_ = 0;
  std::atomic<int64_t> interpreted_runs_ = 0;
  BackgroundQueue background_;  // Last, so that it stops before what its tasks use.
};

}  // namespace bitlathe
