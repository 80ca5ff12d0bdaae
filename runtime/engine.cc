#include "runtime/engine.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "compiler/eval/interpreter.h"
#include "runtime/destinations.h"
#include "runtime/explain.h"
#include "runtime/guarded.h"
#include "runtime/prepared_program.h"
#include "runtime/stopwatch.h"

namespace bitlathe {
namespace {

constexpr size_t kMaxQueuedCompiles = 64;

// The caches bound how many of these they hold, and each call holds one.
constexpr int64_t kUncountedProgramBytes = int64_t{256} << 10;

// For each of the two caches. The other half is for what calls and models hold after its eviction.
int64_t CacheBytes(const Engine::Options& options) {
  return std::min(options.max_held_program_bytes / 4, int64_t{256} << 20);
}

// So that the order in which a caller lists the arguments changes neither the plan nor its listing.
// Names that do not fit the program are left for the front end to refuse.
void SortArguments(Call& call) {
  const std::vector<std::string>& names = call.program->input_names;
  if (std::ranges::equal(call.arguments, names, {}, &Argument::name)) return;
  absl::flat_hash_map<std::string_view, size_t> positions;
  for (const std::string& name : names) positions.emplace(name, positions.size());
  std::ranges::sort(call.arguments, {}, [&](const Argument& argument) {
    const auto found = positions.find(argument.name);
    return found != positions.end() ? found->second : positions.size();
  });
}

}  // namespace

Engine::Engine(Options options)
    : options_(std::move(options)),
      admission_(options_.admission),
      pool_(options_.max_idle_buffer_bytes),
      program_memory_(admission_.total().Part(options_.max_held_program_bytes, kUncountedProgramBytes,
                                              "bytes for programs and plans (--max-held-program-bytes)")),
      programs_(options_.max_programs, CacheBytes(options_), &program_memory_, options_.program_limits),
      plans_(options_.max_plans, CacheBytes(options_), &program_memory_),
      background_(kMaxQueuedCompiles) {}

StatusOr<std::unique_ptr<Engine>> Engine::Create(Options options) {
  return Guarded([&]() -> StatusOr<std::unique_ptr<Engine>> {
    std::unique_ptr<Engine> engine(new Engine(std::move(options)));
    BITLATHE_ASSIGN(engine->native_, NativeBackend::Create(engine->options_.native, &engine->pool_));
    return engine;
  });
}

Status Engine::Register(const v1::Program& message, Call& call) {
  BITLATHE_ASSIGN(call.program,
                  admission_.Plan(&call.report, [&] { return programs_.Register(message, &call.report); }));
  return OkStatus();
}

Status Engine::Prepare(Call& call) {
  return Guarded([&]() -> Status {
    SortArguments(call);
    BITLATHE_ASSIGN(call.prepared, admission_.Plan(&call.report, [&] { return plans_.Get(call); }));
    BITLATHE_TRY(CheckDestinations(call));
    if (call.is_dry_run) return OkStatus();
    BITLATHE_TRY(CheckOutputBytes(call));
    return CheckWork(call);
  });
}

Status Engine::CheckDestinations(const Call& call) {
  const std::vector<OutputType>& types = call.output_types();
  if (call.outputs.size() > types.size()) {
    return InvalidArgument("there are {} destinations for {} outputs", call.outputs.size(), types.size());
  }
  for (size_t i = 0; i < call.outputs.size(); ++i) {
    if (call.outputs[i].data() != nullptr && call.outputs[i].type() != types[i].type) {
      return InvalidArgument("output '{}' is {}, but its destination is {}", types[i].name,
                             ToString(types[i].type), ToString(call.outputs[i].type()));
    }
  }
  return OkStatus();
}

Status Engine::CheckOutputBytes(const Call& call) const {
  int64_t bytes = 0;
  for (size_t i = 0; const auto& [name, type] : call.output_types()) {
    const size_t output = i++;
    if (output < call.outputs.size() && call.outputs[output].data() != nullptr) continue;
    bytes += type.byte_size();
    if (bytes <= options_.max_output_bytes) continue;
    return absl::ResourceExhaustedError(
        fmt::format("output '{}', {}, takes the outputs past the limit of {} bytes (--max-output-bytes)",
                    name, ToString(type), options_.max_output_bytes));
  }
  return OkStatus();
}

Status Engine::CheckWork(const Call& call) const {
  const double work = call.prepared->cost().work;
  if (work <= static_cast<double>(options_.max_work)) return OkStatus();
  return absl::ResourceExhaustedError(fmt::format(
      "the program computes {:.0f} elements, past the limit of {} (--max-work)", work, options_.max_work));
}

Status Engine::Compile(Call& call) {
  return Guarded([&] { return Load(*call.prepared, &call.report).status(); });
}

StatusOr<std::shared_ptr<const Executable>> Engine::Load(PreparedProgram& prepared, v1::Report* report) {
  return Contained([&]() -> StatusOr<std::shared_ptr<const Executable>> {
    std::shared_ptr<const Plan> plan = prepared.plan(admission_, report);
    const Stopwatch stopwatch;
    LoadReport loaded;
    BITLATHE_ASSIGN(std::shared_ptr<const Executable> code, native_->Load(std::move(plan), &loaded));
    report->set_compile_seconds(stopwatch.Elapsed());
    report->set_kernels_compiled(loaded.compiled);
    report->set_kernels_from_memory(loaded.from_memory);
    report->set_kernels_from_disk(loaded.from_disk);
    return code;
  });
}

StatusOr<std::shared_ptr<const Executable>> Engine::ChooseCode(Call& call) {
  const v1::EngineKind asked = call.options.engine();
  switch (asked == v1::ENGINE_KIND_UNSPECIFIED ? options_.default_engine : asked) {
    case v1::ENGINE_KIND_INTERPRETER: return nullptr;
    case v1::ENGINE_KIND_JIT: return Load(*call.prepared, &call.report);
    case v1::ENGINE_KIND_AUTO: break;
    default: return InvalidArgument("there is no engine {}", static_cast<int>(asked));
  }
  if (std::chrono::steady_clock::now() < call.prepared->interpret_until.load()) return nullptr;
  auto code = Contained([&] { return LoadIfWorthWaiting(call); });
  if (code.ok()) return code;
  NoteCompileFailure(*call.prepared, code.status());
  return nullptr;
}

StatusOr<std::shared_ptr<const Executable>> Engine::LoadIfWorthWaiting(Call& call) {
  PreparedProgram& prepared = *call.prepared;
  const bool has_room =
      prepared.cost().interpreter_bytes <= static_cast<double>(options_.max_temporary_bytes);
  if (!prepared.is_quick_to_interpret() || !has_room) return Load(prepared, &call.report);
  LoadReport loaded;
  std::shared_ptr<const Executable> code =
      native_->LoadIfCached(prepared.plan(admission_, &call.report), &loaded);
  if (code != nullptr) {
    call.report.set_kernels_from_memory(loaded.from_memory);
  } else if (options_.compile_in_background) {
    CompileInBackground(call.prepared);
  }
  return code;
}

void Engine::CompileInBackground(const std::shared_ptr<PreparedProgram>& prepared) {
  if (prepared->compile_is_queued.exchange(true)) return;
  const bool queued = background_.TryPush([this, prepared] {
    Guarded([&] {
      v1::Report unused;
      if (const auto code = Load(*prepared, &unused); !code.ok())
        NoteCompileFailure(*prepared, code.status());
      return OkStatus();
    }).IgnoreError();
    prepared->compile_is_queued = false;
  });
  if (!queued) prepared->compile_is_queued = false;  // A later call tries again.
}

void Engine::NoteCompileFailure(PreparedProgram& prepared, const Status& failure) const {
  const auto now = std::chrono::steady_clock::now();
  const bool is_news = prepared.interpret_until.exchange(now + kCompileRetryPeriod) <= now;
  if (is_news && options_.on_compile_failure) options_.on_compile_failure(failure);
}

Status Engine::Run(Call& call) {
  return Guarded([&]() -> Status {
    for (const auto& [name, value] : call.arguments) {
      if (value.data() == nullptr) return InvalidArgument("input '{}' has a type but no data", name);
    }
    BITLATHE_ASSIGN(const std::shared_ptr<const Executable> code, ChooseCode(call));
    std::vector<Tensor> results = PlaceResults(call);
    BITLATHE_ASSIGN(const Gate::Pass pass, Admit(call, code.get(), MissingBytes(results)));
    const Stopwatch stopwatch;
    BITLATHE_TRY(AllocateMissing(results, pool_, pass));
    BITLATHE_TRY(Compute(call, code.get(), results));
    DeliverResults(results, call);
    call.report.set_run_seconds(stopwatch.Elapsed());
    call.report.set_engine(code != nullptr ? v1::ENGINE_KIND_JIT : v1::ENGINE_KIND_INTERPRETER);
    ++(code != nullptr ? jit_runs_ : interpreter_runs_);
    return OkStatus();
  });
}

StatusOr<Gate::Pass> Engine::Admit(Call& call, const Executable* code, int64_t result_bytes) {
  const double bytes = code != nullptr ? TemporaryBytes(*code) : call.prepared->cost().interpreter_bytes;
  if (bytes > static_cast<double>(options_.max_temporary_bytes)) {
    return absl::ResourceExhaustedError(fmt::format(
        "{} would hold {:.0f} bytes of temporaries, past the limit of {} (--max-temporary-bytes)",
        code != nullptr ? "the kernels" : "the interpreter", bytes, options_.max_temporary_bytes));
  }
  return admission_.AdmitResults(result_bytes + static_cast<int64_t>(bytes), &call.report);
}

Status Engine::Compute(const Call& call, const Executable* code, std::span<const Tensor> results) {
  absl::InlinedVector<Tensor, 4> inputs;
  for (const Argument& argument : call.arguments) inputs.push_back(argument.value);
  if (code != nullptr) return native_->Run(*code, inputs, results);
  return Interpret(call.prepared->body().graph, inputs, results);
}

StatusOr<std::string> Engine::Explain(Call& call, v1::Stage stage) {
  return Guarded([&] {
    SortArguments(call);
    Admission::Planning planning(admission_, &call.report);
    return ExplainStage(call, stage, planning, *native_);
  });
}

v1::Stats Engine::stats() const {
  const KernelStats kernels = native_->stats();
  v1::Stats stats;
  stats.set_jit_runs(jit_runs_);
  stats.set_interpreter_runs(interpreter_runs_);
  stats.set_programs(programs_.size());
  stats.set_plan_cache_hits(plans_.hits());
  stats.set_plan_cache_misses(plans_.misses());
  stats.set_kernel_compiles(kernels.compiles);
  stats.set_kernel_memory_cache_hits(kernels.memory_hits);
  stats.set_kernel_disk_cache_hits(kernels.disk_hits);
  stats.set_kernel_evictions(kernels.evictions);
  stats.set_loaded_kernels(kernels.loaded_kernels);
  stats.set_loaded_kernel_bytes(kernels.loaded_bytes);
  stats.set_compile_failures(kernels.failures);
  stats.set_refused_requests(admission_.room().refused);
  stats.set_queued_requests(admission_.room().waiting);
  stats.set_in_flight_bytes(admission_.in_flight_bytes());
  stats.set_idle_buffer_bytes(pool_.idle_bytes());
  return stats;
}

}  // namespace bitlathe
