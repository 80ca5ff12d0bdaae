#include "proto/engine_codec.h"

#include <string>

#include "compiler/base/sha256.h"
#include "compiler/frontend/onnx/onnx_program.h"
#include "proto/convert.h"
#include "runtime/guarded.h"

namespace bitlathe {
namespace {

StatusOr<std::shared_ptr<const Program>> Parse(const v1::Program& message, const ProgramLimits& limits) {
  BITLATHE_TRY(CheckFieldsAreKnown(message));
  BITLATHE_TRY(CheckFieldsAreKnown(message.text()));
  if (message.has_graph()) return ReadGraphMessage(message.graph(), limits);
  if (message.has_onnx()) return ReadOnnxModel(message.onnx(), limits);
  if (!message.has_text()) return InvalidArgument("the program is empty: set its `graph`, `text` or `onnx`");
  const v1::ProgramText& text = message.text();
  const std::string file_name = text.file_name().empty() ? "<program>" : text.file_name();
  return ParseProgramText(text.source(), file_name, text.entry_point(), limits);
}

v1::EngineKind ToMessage(CallReport::Runner runner) {
  switch (runner) {
    case CallReport::Runner::kNothing: return v1::ENGINE_KIND_UNSPECIFIED;
    case CallReport::Runner::kKernels: return v1::ENGINE_KIND_JIT;
    case CallReport::Runner::kInterpreter: return v1::ENGINE_KIND_INTERPRETER;
  }
  BITLATHE_UNREACHABLE();
}

}  // namespace

StatusOr<std::shared_ptr<const RegisteredProgram>> RegisterMessage(ProgramRegistry& programs,
                                                                   const v1::Program& message,
                                                                   const ProgramLimits& limits,
                                                                   CallReport& report) {
  return Guarded([&]() -> StatusOr<std::shared_ptr<const RegisteredProgram>> {
    const auto parse = [&] { return Parse(message, limits); };
    // Hashing takes a copy. The readers word the refusal of a program that is too large for that.
    if (message.ByteSizeLong() > limits.max_bytes) BITLATHE_TRY(parse().status());
    std::string id = Sha256(message.SerializeAsString());
    return programs.Register(std::move(id), parse, report);
  });
}

StatusOr<Strategy> FromMessage(v1::EngineKind kind, Strategy by_default) {
  switch (kind) {
    case v1::ENGINE_KIND_UNSPECIFIED: return by_default;
    case v1::ENGINE_KIND_AUTO: return Strategy::kQuickest;
    case v1::ENGINE_KIND_JIT: return Strategy::kCompile;
    case v1::ENGINE_KIND_INTERPRETER: return Strategy::kInterpret;
    default: return InvalidArgument("there is no engine {}", static_cast<int>(kind));
  }
}

StatusOr<Stage> FromMessage(v1::Stage stage) {
  switch (stage) {
    case v1::STAGE_GRAPH: return Stage::kGraph;
    case v1::STAGE_GRAPH_DOT: return Stage::kGraphDot;
    case v1::STAGE_RULES: return Stage::kRules;
    case v1::STAGE_OPTIMIZED: return Stage::kOptimized;
    case v1::STAGE_OPTIMIZED_DOT: return Stage::kOptimizedDot;
    case v1::STAGE_REGIONS: return Stage::kRegions;
    case v1::STAGE_LOOPS: return Stage::kLoops;
    case v1::STAGE_LLVM: return Stage::kLlvm;
    case v1::STAGE_ASM: return Stage::kAssembly;
    default: return InvalidArgument("set `stage` to one of the stages, such as STAGE_OPTIMIZED");
  }
}

v1::Report ToMessage(const CallReport& report) {
  v1::Report message;
  message.set_engine(ToMessage(report.runner));
  message.set_program_cache_hit(report.program_cache_hit);
  message.set_plan_cache_hit(report.plan_cache_hit);
  message.set_kernels_compiled(report.kernels.compiled);
  message.set_kernels_from_memory(report.kernels.from_memory);
  message.set_kernels_from_disk(report.kernels.from_disk);
  message.set_parse_seconds(report.parse_seconds);
  message.set_specialize_seconds(report.specialize_seconds);
  message.set_simplify_seconds(report.simplify_seconds);
  message.set_plan_seconds(report.plan_seconds);
  message.set_compile_seconds(report.compile_seconds);
  message.set_run_seconds(report.run_seconds);
  message.set_queue_seconds(report.queue_seconds);
  return message;
}

v1::Stats ToMessage(const EngineStats& stats) {
  v1::Stats message;
  message.set_jit_runs(stats.compiled_runs);
  message.set_interpreter_runs(stats.interpreted_runs);
  message.set_programs(stats.programs);
  message.set_plan_cache_hits(stats.plan_cache_hits);
  message.set_plan_cache_misses(stats.plan_cache_misses);
  message.set_kernel_compiles(stats.kernels.compiles);
  message.set_kernel_memory_cache_hits(stats.kernels.memory_hits);
  message.set_kernel_disk_cache_hits(stats.kernels.disk_hits);
  message.set_kernel_evictions(stats.kernels.evictions);
  message.set_loaded_kernels(stats.kernels.loaded_kernels);
  message.set_loaded_kernel_bytes(stats.kernels.loaded_bytes);
  message.set_compile_failures(stats.kernels.failures);
  message.set_idle_buffer_bytes(stats.idle_buffer_bytes);
  return message;
}

}  // namespace bitlathe
