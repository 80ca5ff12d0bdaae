#include "client/python-engine/native/embedded_engine.h"

#include <algorithm>

#include "client/python-engine/native/arrays.h"
#include "client/python-engine/native/patience.h"
#include "proto/engine_codec.h"
#include "runtime/threads/fork.h"
#include "runtime/threads/machine.h"

namespace bitlathe::python {
namespace {

constexpr int kMostCompilers = 4;

// For each of the two pools: that of results, and the engine's own.
int64_t IdleBytesFor(const Machine& machine) { return std::min(machine.memory_bytes / 16, int64_t{2} << 30); }

}  // namespace

int fork_count = 0;

EmbeddedEngine::EmbeddedEngine(NativeBackend::Options native, Strategy default_strategy)
    : default_strategy_(default_strategy) {
  const Machine machine = WithinControlGroups(Host());
  ImportNumPy(IdleBytesFor(machine));
  if (native.threads == 0) native.threads = machine.cpus;
  native.workers.max_workers = std::min(native.threads, kMostCompilers);
  native.workers.starts_early = false;
  options_ = {.native = std::move(native),
              .max_interpreter_bytes = machine.memory_bytes / 8,
              .max_idle_buffer_bytes = IdleBytesFor(machine)};
  program_limits_ = {.max_bytes = INT32_MAX,
                     .max_nodes = INT32_MAX,
                     .max_steps = INT32_MAX,
                     .max_folded_bytes = machine.memory_bytes};
  engine();  // So that bad options are refused now.
}

EmbeddedEngine::~EmbeddedEngine() {
  std::unique_ptr<Engine> ending = std::move(engine_.get());
  if (ending == nullptr) return;
  const WithoutGil released;  // Its background thread may be waiting for a fork, which needs the GIL.
  ending->StopCompiling();
  ending = nullptr;
}

Engine& EmbeddedEngine::engine() {
  if (engine_.get() == nullptr) {
    std::unique_ptr<Engine> made = Patience().Await([this] { return Engine::Create(options_); });
    if (engine_.get() == nullptr) {  // Another thread may have been quicker.
      engine_.get() = std::move(made);
      recalled_plans_ = 0;
    }
  }
  return *engine_.get();
}

std::shared_ptr<const RegisteredProgram> EmbeddedEngine::Register(std::string_view serialized_graph) {
  ProgramRegistry& programs = engine().programs();
  return Patience().Await([&]() -> StatusOr<std::shared_ptr<const RegisteredProgram>> {
    if (serialized_graph.size() > INT32_MAX) {
      return absl::ResourceExhaustedError(
          "the graph is past protobuf's 2 GiB: pass large constants as inputs");
    }
    const UnforkableSection section;
    v1::Program message;
    if (!message.mutable_graph()->ParseFromArray(serialized_graph.data(),
                                                 static_cast<int>(serialized_graph.size()))) {
      return InvalidArgument("the bytes are not a bitlathe.v1.Graph");
    }
    CallReport unused;
    return RegisterMessage(programs, message, program_limits_, unused);
  });
}

std::string EmbeddedEngine::SerializedStats() {
  EngineStats stats = engine().stats();
  stats.plan_cache_hits += recalled_plans_;
  stats.idle_buffer_bytes += IdleArrayBytes();
  return ToMessage(stats).SerializeAsString();
}

}  // namespace bitlathe::python
