#include "client/python-engine/native/embedded_program.h"

#include "client/python-engine/native/arrays.h"
#include "runtime/programs/destinations.h"

namespace bitlathe::python {
namespace {

// Each keeps its kernels loaded. The engine's own caches stand behind these.
constexpr size_t kMaxRecentLayouts = 64;

// Some microseconds of work. To release the GIL for less could cost milliseconds in getting it back.
constexpr double kMostWorkWithGil = 50'000;
constexpr double kMostInterpretedWorkWithGil = 2'000;

// Another thread could change a list, and free its arrays, while the GIL is released.
Reference Frozen(PyObject* sequence) { return Own(PySequence_Tuple(sequence)); }
Reference FrozenOrEmpty(PyObject* sequence) {
  return sequence == Py_None ? Own(PyTuple_New(0)) : Frozen(sequence);
}

[[noreturn]] void RaiseAbout(const std::string& subject, const Status& status) {
  Raise({status.code(), fmt::format("{}: {}", subject, std::string(status.message()))});
}

bool IsTiny(const Runnable& runnable) {
  return runnable.program->cost().work <=
         (runnable.code != nullptr ? kMostWorkWithGil : kMostInterpretedWorkWithGil);
}

// Gives a new array to each output that has no destination, and lists them all.
Reference CompleteDestinations(std::span<const OutputType> outputs, PyObject* given, Tensors& destinations) {
  Reference list = Own(PyList_New(std::ssize(outputs)));
  destinations.resize(outputs.size());
  for (Py_ssize_t i = 0; i < std::ssize(outputs); ++i) {
    if (destinations[i].data() != nullptr) {
      PyList_SetItem(list.get(), i, Py_NewRef(PyTuple_GetItem(given, i)));
      continue;
    }
    Reference array = NewArray(outputs[i].type);
    destinations[i] = Tensor(outputs[i].type, DataOf(array.get()), nullptr);
    PyList_SetItem(list.get(), i, array.release());
  }
  return list;
}

}  // namespace

EmbeddedProgram::LayoutKey EmbeddedProgram::KeyOf(const Operands& operands) {
  constexpr int64_t kEnd = -1;
  LayoutKey key;
  const auto add = [&](const Tensor& tensor) {
    key.push_back(static_cast<int64_t>(tensor.dtype()));
    key.push_back(tensor.type().rank());
    for (const int64_t extent : tensor.shape()) key.push_back(extent);
    for (const int64_t stride : tensor.strides()) key.push_back(stride);
  };
  for (const Tensor& input : operands.inputs) add(input);
  for (int output = 0; output < std::ssize(operands.destinations); ++output) {
    if (operands.destinations[output].data() != nullptr) add(operands.destinations[output]);
    for (int input = 0; input < std::ssize(operands.inputs); ++input) {
      if (IsAlias(operands.destinations, output, operands.inputs[input])) key.push_back(input);
    }
    key.push_back(kEnd);
  }
  return key;
}

Operands EmbeddedProgram::BorrowOperands(PyObject* inputs, PyObject* destinations) const {
  const std::vector<std::string>& names = program_->input_names;
  if (PyTuple_Size(inputs) != std::ssize(names)) {
    Raise(InvalidArgument("the graph has {} inputs, but {} were given", names.size(), PyTuple_Size(inputs)));
  }
  Operands operands;
  for (Py_ssize_t i = 0; i < std::ssize(names); ++i) {
    StatusOr<Tensor> input = Borrow(PyTuple_GetItem(inputs, i), /*for_writing=*/false);
    if (!input.ok()) RaiseAbout(fmt::format("input '{}'", names[i]), input.status());
    operands.inputs.push_back(*std::move(input));
  }
  for (Py_ssize_t i = 0; i < PyTuple_Size(destinations); ++i) {
    PyObject* array = PyTuple_GetItem(destinations, i);
    StatusOr<Tensor> destination = array == Py_None ? Tensor() : Borrow(array, /*for_writing=*/true);
    if (!destination.ok()) RaiseAbout(fmt::format("destination {}", i), destination.status());
    operands.destinations.push_back(*std::move(destination));
  }
  return operands;
}

Invocation EmbeddedProgram::InvocationOf(const Operands& operands) const {
  Invocation invocation{.program = program_, .destinations = operands.destinations};
  for (size_t i = 0; i < operands.inputs.size(); ++i) {
    invocation.arguments.push_back({program_->input_names[i], operands.inputs[i]});
  }
  return invocation;
}

Runnable EmbeddedProgram::RecallOrLoad(const Operands& operands, Strategy strategy, Patience& patience) {
  LayoutKey key = KeyOf(operands);
  if (const auto& recent = recent_.get(); recent != nullptr && strategy != Strategy::kInterpret) {
    if (const auto found = recent->find(key); found != recent->end()) {
      engine_->CountRecalledPlan();
      return found->second;
    }
  }
  Engine& engine = engine_->engine();
  Runnable runnable = patience.Await([&]() -> StatusOr<Runnable> {
    CallReport unused;
    Invocation invocation = InvocationOf(operands);
    BITLATHE_ASSIGN(const PreparedCall call, engine.Prepare(std::move(invocation), unused));
    return engine.Load(call.program, strategy, unused);
  });
  if (runnable.code != nullptr && runnable.program->holds_for_any_values()) {
    std::unique_ptr<Recent>& recent = recent_.get();
    if (recent == nullptr || recent->size() >= kMaxRecentLayouts) recent = std::make_unique<Recent>();
    recent->emplace(std::move(key), runnable);
  }
  return runnable;
}

Reference EmbeddedProgram::Run(PyObject* inputs, PyObject* destinations, Strategy strategy,
                               Patience& patience) {
  const Reference input_arrays = Frozen(inputs);
  const Reference destination_arrays = FrozenOrEmpty(destinations);
  Operands operands = BorrowOperands(input_arrays.get(), destination_arrays.get());
  const Runnable runnable = RecallOrLoad(operands, strategy, patience);
  if (const Status wanted = patience.Check(); !wanted.ok()) Raise(wanted);
  if (runnable.code == nullptr && strategy == Strategy::kCompiledIfReady)
    return Reference(Py_NewRef(Py_None));

  Reference outputs =
      CompleteDestinations(runnable.program->output_types(), destination_arrays.get(), operands.destinations);
  Engine& engine = engine_->engine();
  const auto run = [&] {
    CallReport unused;
    return engine.Run(runnable, operands, unused);
  };
  IsTiny(runnable) ? OrRaise(run()) : patience.Await(run);
  return outputs;
}

Reference EmbeddedProgram::Explain(PyObject* inputs, PyObject* destinations, Stage stage) {
  const Reference input_arrays = Frozen(inputs);
  const Reference destination_arrays = FrozenOrEmpty(destinations);
  const Operands operands = BorrowOperands(input_arrays.get(), destination_arrays.get());
  Engine& engine = engine_->engine();
  const std::string text = Patience().Await([&] {
    CallReport unused;
    return engine.Explain(InvocationOf(operands), stage, unused);
  });
  return Own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

}  // namespace bitlathe::python
