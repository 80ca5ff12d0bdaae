#include "runtime/engine.h"

#include <utility>

#include "compiler/base/stopwatch.h"
#include "compiler/eval/interpreter.h"
#include "runtime/guarded.h"
#include "runtime/programs/destinations.h"
#include "runtime/threads/fork.h"

namespace bitlathe {
namespace {

constexpr size_t kMaxQueuedCompiles = 64;

}  // namespace

Engine::Engine(Options options)
    : options_(WithDefaultHooks(std::move(options))),
      pool_(options_.max_idle_buffer_bytes),
      programs_(options_.max_programs, options_.max_cache_bytes, &options_.hooks),
      plans_(options_.max_plans, options_.max_cache_bytes, &options_.hooks),
      background_(kMaxQueuedCompiles) {}

Engine::Options Engine::WithDefaultHooks(Options options) {
  if (options.hooks.measure) return options;
  options.hooks.measure = [this](const PreparedCall& call, CallReport& report) -> StatusOr<Tensor> {
    BITLATHE_ASSIGN(const Runnable runnable, Load(call.program, Strategy::kQuickest, report));
    BITLATHE_ASSIGN(const Tensors outputs, Run(runnable, call.operands, report));
    return outputs.front();
  };
  return options;
}

StatusOr<std::unique_ptr<Engine>> Engine::Create(Options options) {
  return Guarded([&]() -> StatusOr<std::unique_ptr<Engine>> {
    const UnforkableSection section;
    std::unique_ptr<Engine> engine(new Engine(std::move(options)));
    BITLATHE_ASSIGN(engine->native_, NativeBackend::Create(engine->options_.native, &engine->pool_));
    return engine;
  });
}

StatusOr<PreparedCall> Engine::Prepare(Invocation invocation, CallReport& report) {
  return Guarded([&]() -> StatusOr<PreparedCall> {
    BITLATHE_ASSIGN(PreparedCall call, plans_.Get(std::move(invocation), report));
    BITLATHE_TRY(CheckDestinations(call.output_types(), call.operands.destinations));
    return call;
  });
}

StatusOr<Runnable> Engine::Load(const std::shared_ptr<PreparedProgram>& program, Strategy strategy,
                                CallReport& report) {
  return Guarded([&]() -> StatusOr<Runnable> {
    BITLATHE_ASSIGN(Code code, ChooseCode(program, strategy, report));
    return Runnable{program, std::move(code)};
  });
}

StatusOr<Engine::Code> Engine::ChooseCode(const std::shared_ptr<PreparedProgram>& program, Strategy strategy,
                                          CallReport& report) {
  if (strategy == Strategy::kCompile) return Compile(*program, report);
  if (strategy == Strategy::kInterpret || program->has_failed_to_compile()) return nullptr;
  const bool interpreter_fits =
      program->cost().interpreter_bytes <= static_cast<double>(options_.max_interpreter_bytes);
  const bool is_brief = interpreter_fits && program->is_quick_to_interpret();
  StatusOr<Code> code = Contained([&]() -> StatusOr<Code> {
    if (strategy == Strategy::kQuickest && !is_brief &&
        !(interpreter_fits && program->IsSlowToCompile(*program->plan(options_.hooks, report))))
      return Compile(*program, report);
    // Once a compile is queued, the disk has been tried, or soon will be.
    const bool reads_disk =
        (strategy == Strategy::kCompiledIfReady || !is_brief) && !program->compile_is_queued;
    return TakeCodeOrQueue(program, reads_disk, report);
  });
  if (code.ok()) return code;
  NoteCompileFailure(*program, code.status());
  return nullptr;
}

StatusOr<Engine::Code> Engine::Compile(PreparedProgram& program, CallReport& report) {
  return Contained([&]() -> StatusOr<Code> {
    std::shared_ptr<const Plan> plan = program.plan(options_.hooks, report);
    const Stopwatch stopwatch;
    BITLATHE_ASSIGN(Code code, native_->Load(std::move(plan), &report.kernels));
    report.compile_seconds = stopwatch.Elapsed();
    return code;
  });
}

Engine::Code Engine::TakeCodeOrQueue(const std::shared_ptr<PreparedProgram>& program, bool reads_disk,
                                     CallReport& report) {
  Code code = native_->LoadIfCached(program->plan(options_.hooks, report), reads_disk, &report.kernels);
  if (code == nullptr && options_.compile_in_background) CompileInBackground(program);
  return code;
}

void Engine::CompileInBackground(const std::shared_ptr<PreparedProgram>& program) {
  if (program->compile_is_queued.exchange(true)) return;
  const bool queued = background_.TryPush([this, program] {
    Guarded([&] {
      CallReport unused;
      if (const auto code = Compile(*program, unused); !code.ok())
        NoteCompileFailure(*program, code.status());
      return OkStatus();
    }).IgnoreError();
    program->compile_is_queued = false;
  });
  if (!queued) program->compile_is_queued = false;  // A later call tries again.
}

void Engine::NoteCompileFailure(PreparedProgram& program, const Status& failure) const {
  const auto now = std::chrono::steady_clock::now();
  const bool is_news = program.interpret_until.exchange(now + kCompileRetryPeriod) <= now;
  if (is_news) options_.hooks.on_compile_failure(failure);
}

MemoryNeed Engine::MemoryFor(const Runnable& runnable, const Operands& operands) {
  return {
      MissingBytes(PlaceResults(runnable.program->body(), operands)),
      runnable.code != nullptr ? TemporaryBytes(*runnable.code) : runnable.program->cost().interpreter_bytes};
}

StatusOr<Tensors> Engine::Run(const Runnable& runnable, const Operands& operands, CallReport& report) {
  return Guarded([&]() -> StatusOr<Tensors> {
    const InPlaceGraph& body = runnable.program->body();
    const bool has_code = runnable.code != nullptr;
    BITLATHE_TRY(runnable.program->CheckInputsHaveData(operands.inputs));
    const Stopwatch stopwatch;
    Tensors results = PlaceResults(body, operands);
    BITLATHE_TRY(AllocateMissing(results, pool_));
    BITLATHE_TRY(has_code ? native_->Run(*runnable.code, operands.inputs, results)
                          : Interpret(body.graph, operands.inputs, results));
    Tensors outputs = DeliverResults(body, results, operands.destinations);
    report.run_seconds = stopwatch.Elapsed();
    report.runner = has_code ? CallReport::Runner::kKernels : CallReport::Runner::kInterpreter;
    ++(has_code ? compiled_runs_ : interpreted_runs_);
    return outputs;
  });
}

EngineStats Engine::stats() const {
  return {.compiled_runs = compiled_runs_,
          .interpreted_runs = interpreted_runs_,
          .programs = programs_.size(),
          .plan_cache_hits = plans_.hits(),
          .plan_cache_misses = plans_.misses(),
          .kernels = native_->stats(),
          .idle_buffer_bytes = pool_.idle_bytes()};
}

}  // namespace bitlathe
