// An Engine for a Python process, which may fork.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>

#include "client/python-engine/native/python.h"
#include "runtime/engine.h"

namespace bitlathe::python {

// Goes up by one in the child of each fork.
extern int fork_count;

// Owns a T that only the process that made it may touch. In a child its threads are gone and its locks may
// be held for ever, so there it reads as null, and is never destroyed.
template <typename T>
class ProcessLocal {
 public:
  ~ProcessLocal() { AbandonIfInherited(); }

  std::unique_ptr<T>& get() {
    AbandonIfInherited();
    return value_;
  }

 private:
  void AbandonIfInherited() {
    if (std::exchange(forks_seen_, fork_count) != fork_count) std::ignore = value_.release();
  }

  std::unique_ptr<T> value_;
  int forks_seen_ = fork_count;
};

// Its methods need the GIL, and may release it.
class EmbeddedEngine {
 public:
  // Sets the limits in `native` that follow the machine.
  EmbeddedEngine(NativeBackend::Options native, Strategy default_strategy);
  ~EmbeddedEngine();

  // This process's own.
  Engine& engine();
  Strategy default_strategy() const { return default_strategy_; }

  std::shared_ptr<const RegisteredProgram> Register(std::string_view serialized_graph);

  // For a call that found its plan without asking the engine.
  void CountRecalledPlan() { ++recalled_plans_; }
  std::string SerializedStats();

 private:
  Engine::Options options_;
  ProgramLimits program_limits_;
  const Strategy default_strategy_;
  ProcessLocal<Engine> engine_;
  int64_t recalled_plans_ = 0;
};

}  // namespace bitlathe::python
