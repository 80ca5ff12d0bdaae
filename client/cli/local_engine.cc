#include "client/cli/local_engine.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "client/cli/file.h"
#include "client/cli/mapped_file.h"
#include "client/cli/saving.h"
#include "client/cli/stream_filter.h"
#include "compiler/analysis/needed_regions.h"
#include "compiler/codegen/target.h"
#include "proto/engine_codec.h"

namespace bitlathe::cli {
namespace {

// A job with no larger array than this many slabs runs in one piece.
constexpr int64_t kFewSlabs = 8;

// Redraws one line of standard error, at each new percent.
class ProgressLine {
 public:
  void operator()(double done) {
    const int percent = static_cast<int>(100 * done);
    if (percent == std::exchange(percent_, percent)) return;
    fmt::print(stderr, "\rpass {}: {:3}%{}", pass_, percent, percent == 100 ? "\n" : "");
    if (percent == 100) ++pass_;
  }

 private:
  int pass_ = 1;
  int percent_ = -1;
};

// Without `tensors`, they have their types alone.
client::Result ResultOf(const PreparedCall& call, const CallReport& report, const Tensors& tensors = {}) {
  client::Result result{.report = ToMessage(report)};
  for (size_t i = 0; const auto& [name, type] : call.output_types()) {
    result.outputs.push_back({name,
                              tensors.empty() ? Tensor(type, nullptr, nullptr) : tensors[i],
                              {},
                              call.program->output_elements()[i]});
    ++i;
  }
  return result;
}

}  // namespace

StatusOr<std::shared_ptr<LocalEngine>> LocalEngine::Create(const CommandLine& line) {
  // The engine refuses too, but only once it would compile.
  if (line.command != Command::kExplain && line.command != Command::kExport) {
    BITLATHE_ASSIGN(const Target target, Target::ForCpu(line.cpu));
    if (!target.runs_here) return InvalidArgument("this machine cannot run code for the CPU '{}'", line.cpu);
  }
  auto local = std::make_shared<LocalEngine>();
  local->slabs_ = {.slab_bytes = line.slab_bytes,
                   .simplifies = !line.no_optimize,
                   .allocate = AllocateOnDisk,
                   .before_reading = LoadPages,
                   .after_using = ReleasePages};
  if (line.progress || isatty(STDERR_FILENO) != 0)
    local->slabs_.on_progress = [shown = std::make_shared<ProgressLine>()](double done) { (*shown)(done); };
  Engine::Options options{.native = {.cpu = line.cpu, .threads = line.threads, .cache_dir = line.cache_dir},
                          .compile_in_background = line.command == Command::kBench};
  if (line.command != Command::kBench) {
    options.hooks.measure = [self = local.get()](const PreparedCall& call,
                                                 CallReport& report) -> StatusOr<Tensor> {
      BITLATHE_ASSIGN(const Tensors outputs, self->Compute(call, report));
      return outputs.front();
    };
  }
  BITLATHE_ASSIGN(local->engine_, Engine::Create(std::move(options)));
  return local;
}

StatusOr<Invocation> LocalEngine::ToInvocation(const client::Request& request, CallReport& report) {
  BITLATHE_ASSIGN(slabs_.strategy, FromMessage(request.options.engine()));
  Invocation invocation{.simplifies = !request.options.no_optimize()};
  if (auto known = engine_->programs().Find(request.program.id(), report); known.ok()) {
    invocation.program = *std::move(known);
  } else {
    BITLATHE_ASSIGN(invocation.program,
                    RegisterMessage(engine_->programs(), request.program.message(), {}, report));
    request.program.RememberId(invocation.program->id);
  }
  invocation.arguments.reserve(request.inputs.size());
  for (const client::Input& input : request.inputs)
    invocation.arguments.push_back(
        {input.name, std::get<Tensor>(input.value), input.big_endian, input.element});
  for (const client::Destination& destination : request.destinations)
    invocation.destinations.push_back(std::get<Tensor>(destination));
  return invocation;
}

StatusOr<PreparedCall> LocalEngine::Prepare(const client::Request& request, CallReport& report) {
  BITLATHE_ASSIGN(Invocation invocation, ToInvocation(request, report));
  return engine_->Prepare(std::move(invocation), report);
}

StatusOr<std::shared_ptr<const Program>> LocalEngine::Parse(const client::Program& program) {
  CallReport report;
  BITLATHE_ASSIGN(const auto registered, RegisterMessage(engine_->programs(), program.message(), {}, report));
  return registered->program;
}

StatusOr<Tensors> LocalEngine::RunWhole(const PreparedCall& call, CallReport& report) {
  BITLATHE_ASSIGN(const Runnable runnable, engine_->Load(call.program, slabs_.strategy, report));
  return engine_->Run(runnable, call.operands, report);
}

StatusOr<client::Result> LocalEngine::Execute(const client::Request& request) {
  CallReport report;
  BITLATHE_ASSIGN(const PreparedCall call, Prepare(request, report));
  BITLATHE_ASSIGN(const Tensors outputs, RunWhole(call, report));
  return ResultOf(call, report, outputs);
}

StatusOr<client::Result> LocalEngine::Compile(const client::Request& request) {
  CallReport report;
  BITLATHE_ASSIGN(const PreparedCall call, Prepare(request, report));
  BITLATHE_TRY(engine_->Load(call.program, Strategy::kCompile, report).status());
  return ResultOf(call, report);
}

StatusOr<std::string> LocalEngine::Explain(const client::Request& request, v1::Stage stage) {
  CallReport report;
  BITLATHE_ASSIGN(Invocation invocation, ToInvocation(request, report));
  BITLATHE_ASSIGN(const Stage shown, FromMessage(stage));
  return engine_->Explain(std::move(invocation), shown, report);
}

v1::Stats LocalEngine::Stats() const { return ToMessage(engine_->stats()); }

bool LocalEngine::IsLarge(const PreparedCall& call) const {
  const Graph& graph = call.program->body().graph;
  const std::vector<std::optional<Region>> needed = NeededRegions(graph, RootNodes(graph));
  const auto is_large = [&](NodeId id) {
    const std::optional<Region>& region = needed[id];
    return region &&
           ElementCount(ShapeOf(*region)) > kFewSlabs * slabs_.slab_bytes / ByteSize(graph[id].dtype());
  };
  return std::ranges::any_of(graph.inputs(), is_large, &Graph::Port::node) ||
         std::ranges::any_of(graph.outputs(), is_large, &Graph::Port::node);
}

SlabRunner LocalEngine::RunnerFor(const PreparedCall& call, CallReport& report) const {
  std::vector<SlabRunner::Input> inputs;
  for (const Tensor& input : call.operands.inputs) inputs.push_back({input});
  return {*engine_, call.program->body().graph, std::move(inputs), slabs_, report};
}

StatusOr<Tensors> LocalEngine::Compute(const PreparedCall& call, CallReport& report) {
  if (!IsLarge(call)) return RunWhole(call, report);
  SlabRunner runner = RunnerFor(call, report);
  BITLATHE_TRY(runner.RunPasses());
  Tensors outputs;
  for (const Graph::Port& output : call.program->body().graph.outputs()) {
    BITLATHE_ASSIGN(outputs.emplace_back(), runner.Compute(output.node));
  }
  return outputs;
}

Status LocalEngine::WriteInSlabs(const PreparedCall& call, const std::string& path, CallReport& report) {
  ArrayWriter writer;
  BITLATHE_TRY(writer.Open(path, ResultOf(call, report).outputs));
  SlabRunner runner = RunnerFor(call, report);
  BITLATHE_TRY(runner.RunPasses());
  BITLATHE_TRY(runner.Stream(call.program->body().graph.outputs().front().node, std::nullopt,
                             [&](const Tensor& slab) { return writer.Append(slab); }));
  return writer.Commit();
}

StatusOr<bool> LocalEngine::Follow(Invocation& invocation, const std::string& path, CallReport& report) {
  std::vector<Argument>& arguments = invocation.arguments;
  const auto streamed =
      std::ranges::find(arguments, nullptr, [](const Argument& it) { return it.value.data(); });
  StreamJob job{*engine_,       *invocation.program->program,
                arguments,      static_cast<size_t>(streamed - arguments.begin()),
                stream.value(), slabs_};
  job.options.on_progress = [](double) {};
  ArrayWriter writer;
  BITLATHE_TRY(writer.Open(path, {}));
  BITLATHE_ASSIGN(const std::optional<Tensor> whole,
                  FilterStream(job, [&](const Tensor& slab) { return writer.Append(slab); }, report));
  if (whole) {
    streamed->value = *whole;
    return false;
  }
  BITLATHE_TRY(writer.Commit());
  return true;
}

StatusOr<client::Result> LocalEngine::Run(const client::Request& request, const std::string& path) {
  CallReport report;
  BITLATHE_ASSIGN(Invocation invocation, ToInvocation(request, report));
  BITLATHE_ASSIGN(const bool has_finished, stream ? Follow(invocation, path, report) : false);
  if (!has_finished) {
    BITLATHE_ASSIGN(const PreparedCall call, engine_->Prepare(std::move(invocation), report));
    if (path.empty() || Extension(path) == ".npz" || !IsLarge(call)) {
      BITLATHE_ASSIGN(const Tensors outputs, Compute(call, report));
      return ResultOf(call, report, outputs);
    }
    BITLATHE_TRY(WriteInSlabs(call, path, report));
  }
  return client::Result{.report = ToMessage(report)};
}

}  // namespace bitlathe::cli
