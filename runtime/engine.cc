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

// So that the order in which a caller lists the arguments changes neither the plan nor its listing.
// Names that do not fit the program are left for the front end to refuse.
void SortArguments(Call& call) {
  const std::vector<std::string>& names = call.program->input_names;
  auto next = call.arguments.begin();
  for (const std::string& name : names) {
    const auto found = std::ranges::find(next, call.arguments.end(), name, &Argument::name);
    if (found == call.arguments.end()) continue;
    if (found != next) std::iter_swap(found, next);
    ++next;
  }
}

}  // namespace

Engine::Engine(Options options)
    : options_(std::move(options)),
      pool_(options_.max_idle_buffer_bytes),
      programs_(options_.max_programs, options_.max_program_bytes),
      plans_(options_.max_plans, options_.max_plan_bytes),
      background_(kMaxQueuedCompiles) {}

StatusOr<std::unique_ptr<Engine>> Engine::Create(Options options) {
  return Guarded([&]() -> StatusOr<std::unique_ptr<Engine>> {
    std::unique_ptr<Engine> engine(new Engine(std::move(options)));
    BITLATHE_ASSIGN(engine->native_, NativeBackend::Create(engine->options_.native, &engine->pool_));
    return engine;
  });
}

Status Engine::Prepare(Call& call) {
  return Guarded([&]() -> Status {
    SortArguments(call);
    BITLATHE_ASSIGN(call.prepared, plans_.Get(call));
    return CheckOutputs(call);
  });
}

Status Engine::CheckOutputs(const Call& call) const {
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
  const Graph& graph = call.prepared->body().graph;
  int64_t bytes = 0;
  for (const Graph::Port& port : graph.outputs()) {
    bytes += graph[port.node].type.byte_size();
    if (bytes <= options_.max_output_bytes) continue;
    return absl::ResourceExhaustedError(
        fmt::format("output '{}', {}, takes the outputs past the limit of {} bytes (--max-output-bytes)",
                    port.name, ToString(graph[port.node].type), options_.max_output_bytes));
  }
  return OkStatus();
}

Status Engine::Compile(Call& call) { return Load(*call.prepared, &call.report).status(); }

StatusOr<std::shared_ptr<const Executable>> Engine::Load(PreparedProgram& prepared, v1::Report* report) {
  return Guarded([&]() -> StatusOr<std::shared_ptr<const Executable>> {
    std::shared_ptr<const Plan> plan = prepared.plan(report);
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
  if (call.prepared->compile_has_failed) return nullptr;
  auto code = Guarded([&] { return LoadIfWorthWaiting(call); });
  if (code.ok()) return code;
  NoteCompileFailure(*call.prepared, code.status());
  return nullptr;
}

StatusOr<std::shared_ptr<const Executable>> Engine::LoadIfWorthWaiting(Call& call) {
  PreparedProgram& prepared = *call.prepared;
  if (!prepared.is_quick_to_interpret()) return Load(prepared, &call.report);
  LoadReport loaded;
  std::shared_ptr<const Executable> code = native_->LoadIfCached(prepared.plan(&call.report), &loaded);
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
    v1::Report unused;
    if (const auto code = Load(*prepared, &unused); !code.ok()) NoteCompileFailure(*prepared, code.status());
    prepared->compile_is_queued = false;
  });
  if (!queued) prepared->compile_is_queued = false;  // A later call tries again.
}

void Engine::NoteCompileFailure(PreparedProgram& prepared, const Status& failure) const {
  if (!prepared.compile_has_failed.exchange(true) && options_.on_compile_failure) {
    options_.on_compile_failure(failure);
  }
}

Status Engine::Run(Call& call) {
  return Guarded([&]() -> Status {
    for (const auto& [name, value] : call.arguments) {
      if (value.data() == nullptr) return InvalidArgument("input '{}' has a type but no data", name);
    }
    BITLATHE_ASSIGN(const std::shared_ptr<const Executable> code, ChooseCode(call));
    const Stopwatch stopwatch;
    BITLATHE_ASSIGN(const std::vector<Tensor> results, PlaceResults(call, pool_));
    BITLATHE_TRY(Compute(call, code.get(), results));
    DeliverResults(results, call);
    call.report.set_run_seconds(stopwatch.Elapsed());
    call.report.set_engine(code != nullptr ? v1::ENGINE_KIND_JIT : v1::ENGINE_KIND_INTERPRETER);
    ++(code != nullptr ? jit_runs_ : interpreter_runs_);
    return OkStatus();
  });
}

Status Engine::Compute(const Call& call, const Executable* code, std::span<const Tensor> results) {
  absl::InlinedVector<Tensor, 4> inputs;
  for (const Argument& argument : call.arguments) inputs.push_back(argument.value);
  if (code != nullptr) return native_->Run(*code, inputs, results);

  if (call.prepared->largest_node_bytes() > options_.max_output_bytes) {
    return absl::ResourceExhaustedError(fmt::format(
        "the interpreter would hold a value of {} bytes, past the limit of {} (--max-output-bytes)",
        call.prepared->largest_node_bytes(), options_.max_output_bytes));
  }
  return Interpret(call.prepared->body().graph, inputs, results);
}

StatusOr<std::string> Engine::Explain(Call& call, v1::Stage stage) {
  return Guarded([&] {
    SortArguments(call);
    return ExplainStage(call, stage, *native_);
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
  stats.set_memory_cache_hits(kernels.memory_hits);
  stats.set_disk_cache_hits(kernels.disk_hits);
  stats.set_kernel_evictions(kernels.evictions);
  stats.set_loaded_kernels(kernels.loaded_kernels);
  stats.set_loaded_kernel_bytes(kernels.loaded_bytes);
  return stats;
}

}  // namespace bitlathe
