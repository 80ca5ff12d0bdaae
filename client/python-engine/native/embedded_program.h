// A graph that Python calls again and again.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "client/python-engine/native/embedded_engine.h"
#include "client/python-engine/native/patience.h"

namespace bitlathe::python {

// Its methods need the GIL, and may release it. _native.pyi says what they do.
class EmbeddedProgram {
 public:
  EmbeddedProgram(std::shared_ptr<EmbeddedEngine> engine, std::shared_ptr<const RegisteredProgram> program)
      : engine_(std::move(engine)), program_(std::move(program)) {}

  Strategy default_strategy() const { return engine_->default_strategy(); }

  Reference Run(PyObject* inputs, PyObject* destinations, Strategy strategy, Patience& patience);
  Reference Explain(PyObject* inputs, PyObject* destinations, Stage stage);

 private:
  // All that a Runnable depends on, unless an input's values decide a shape.
  using LayoutKey = absl::InlinedVector<int64_t, 32>;
  using Recent = absl::flat_hash_map<LayoutKey, Runnable>;

  static LayoutKey KeyOf(const Operands& operands);
  Operands BorrowOperands(PyObject* inputs, PyObject* destinations) const;
  Invocation InvocationOf(const Operands& operands) const;
  Runnable RecallOrLoad(const Operands& operands, Strategy strategy, Patience& patience);

  const std::shared_ptr<EmbeddedEngine> engine_;
  const std::shared_ptr<const RegisteredProgram> program_;
  // Those that have machine code. A warm call thus takes no lock and builds no name.
  ProcessLocal<Recent> recent_;
};

}  // namespace bitlathe::python
