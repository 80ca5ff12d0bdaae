// The module bitlathe_engine._native: its classes, and their arguments. _native.pyi is its reference.
//
// It is written on the stable ABI itself, so that one wheel serves every Python from 3.11.
#include <array>
#include <limits>

#include "client/python-engine/native/embedded_program.h"
#include "proto/engine_codec.h"
#include "runtime/threads/fork.h"

namespace bitlathe::python {
namespace {

using SharedEngine = std::shared_ptr<EmbeddedEngine>;

// What `run` takes beside the protocol's EngineKinds.
constexpr int kOnlyIfReady = -1;

PyObject* NewCancellation(PyTypeObject* /*type*/, PyObject* arguments, PyObject* /*keywords*/) {
  if (PyArg_ParseTuple(arguments, ":Cancellation") == 0) return nullptr;
  return Entry([] { return Boxed<Cancellation>::New(); });
}

PyObject* Cancel(PyObject* self, PyObject* /*unused*/) {
  Boxed<Cancellation>::Of(self).is_cancelled = true;
  Py_RETURN_NONE;
}

PyObject* NewEngine(PyTypeObject* /*type*/, PyObject* arguments, PyObject* /*keywords*/) {
  NativeBackend::Options native;
  const char* worker = nullptr;
  const char* cpu = nullptr;
  const char* cache_dir = nullptr;
  int kind = 0;
  if (PyArg_ParseTuple(arguments, "ysidiy:Engine", &worker, &cpu, &native.threads,
                       &native.workers.max_seconds, &kind, &cache_dir) == 0) {
    return nullptr;
  }
  return Entry([&] {
    native.cpu = cpu;
    native.cache_dir = cache_dir;
    native.workers.program = worker;
    native.workers.max_seconds_name = "BITLATHE_MAX_COMPILE_SECONDS";
    const Strategy strategy = OrRaise(FromMessage(static_cast<v1::EngineKind>(kind)));
    return Boxed<SharedEngine>::New(std::make_shared<EmbeddedEngine>(std::move(native), strategy));
  });
}

PyObject* Prepare(PyObject* self, PyObject* graph) {
  char* bytes = nullptr;
  Py_ssize_t size = 0;
  if (PyBytes_AsStringAndSize(graph, &bytes, &size) < 0) return nullptr;
  const SharedEngine& engine = Boxed<SharedEngine>::Of(self);
  return Entry(
      [&] { return Boxed<EmbeddedProgram>::New(engine, engine->Register(std::string_view(bytes, size))); });
}

PyObject* Stats(PyObject* self, PyObject* /*unused*/) {
  return Entry([&] {
    const std::string bytes = Boxed<SharedEngine>::Of(self)->SerializedStats();
    return Own(PyBytes_FromStringAndSize(bytes.data(), std::ssize(bytes)));
  });
}

Strategy StrategyOf(PyObject* number, Strategy by_default) {
  const int64_t kind = PyLong_AsLongLong(number);
  if (PyErr_Occurred() != nullptr) throw ErrorIsSet();
  if (kind == kOnlyIfReady) return Strategy::kCompiledIfReady;
  if (kind != static_cast<int>(kind)) Raise(InvalidArgument("there is no engine {}", kind));
  return OrRaise(FromMessage(static_cast<v1::EngineKind>(kind), by_default));
}

double SecondsOf(PyObject* timeout) {
  if (timeout == Py_None) return std::numeric_limits<double>::infinity();
  const double seconds = PyFloat_AsDouble(timeout);
  if (PyErr_Occurred() != nullptr) throw ErrorIsSet();
  return seconds;
}

const Cancellation* CancellationOf(PyObject* object) {
  if (object == Py_None) return nullptr;
  if (Py_IS_TYPE(object, Boxed<Cancellation>::type)) return &Boxed<Cancellation>::Of(object);
  PyErr_SetString(PyExc_TypeError, "`cancellation` must be a Cancellation or None");
  throw ErrorIsSet();
}

PyObject* Run(PyObject* self, PyObject* const* arguments, Py_ssize_t count) {
  if (count != 5) return PyErr_Format(PyExc_TypeError, "run() takes 5 arguments, but %zd were given", count);
  return Entry([&] {
    EmbeddedProgram& program = Boxed<EmbeddedProgram>::Of(self);
    const Strategy strategy = StrategyOf(arguments[2], program.default_strategy());
    Patience patience(SecondsOf(arguments[3]), CancellationOf(arguments[4]));
    return program.Run(arguments[0], arguments[1], strategy, patience);
  });
}

PyObject* Explain(PyObject* self, PyObject* arguments) {
  PyObject* inputs = nullptr;
  PyObject* destinations = Py_None;
  int stage = 0;
  if (PyArg_ParseTuple(arguments, "Oi|O:explain", &inputs, &stage, &destinations) == 0) return nullptr;
  return Entry([&] {
    const Stage shown = OrRaise(FromMessage(static_cast<v1::Stage>(stage)));
    return Boxed<EmbeddedProgram>::Of(self).Explain(inputs, destinations, shown);
  });
}

PyObject* OnBeforeFork(PyObject* /*module*/, PyObject* /*unused*/) {
  {
    const WithoutGil
        released;  // The main thread may want it before it leaves a section, to run signal handlers.
    BeforeFork();
  }
  Py_RETURN_NONE;
}

PyObject* OnAfterForkInParent(PyObject* /*module*/, PyObject* /*unused*/) {
  AfterForkInParent();
  Py_RETURN_NONE;
}

PyObject* OnAfterForkInChild(PyObject* /*module*/, PyObject* /*unused*/) {
  AfterForkInChild();
  ++fork_count;
  Py_RETURN_NONE;
}

// Daemon threads and background compiles may still be running, and `exit` is about to destroy the same tables
// that a fork must find whole. So they are kept out for good.
void OnExit() {
  NoteThatPythonHasEnded();
  BeforeFork();
}

// Without `create`, Python cannot call the class.
template <typename T>
void AddClass(PyObject* module, const char* name, PyMethodDef* methods, newfunc create = nullptr) {
  auto slots =
      std::to_array<PyType_Slot>({{Py_tp_dealloc, reinterpret_cast<void*>(Boxed<T>::Deallocate)},
                                  {Py_tp_methods, methods},
                                  {create != nullptr ? Py_tp_new : 0, reinterpret_cast<void*>(create)},
                                  {}});
  const unsigned flags =
      Py_TPFLAGS_IMMUTABLETYPE | (create != nullptr ? 0 : Py_TPFLAGS_DISALLOW_INSTANTIATION);
  PyType_Spec spec{.name = name, .basicsize = sizeof(Boxed<T>), .flags = flags, .slots = slots.data()};
  Boxed<T>::type = reinterpret_cast<PyTypeObject*>(Own(PyType_FromSpec(&spec)).release());
  if (PyModule_AddType(module, Boxed<T>::type) < 0) throw ErrorIsSet();
}

Reference MakeModule() {
  static auto functions =
      std::to_array<PyMethodDef>({{"before_fork", OnBeforeFork, METH_NOARGS},
                                  {"after_fork_in_parent", OnAfterForkInParent, METH_NOARGS},
                                  {"after_fork_in_child", OnAfterForkInChild, METH_NOARGS},
                                  {}});
  static auto of_cancellation = std::to_array<PyMethodDef>({{"cancel", Cancel, METH_NOARGS}, {}});
  static auto of_engine =
      std::to_array<PyMethodDef>({{"prepare", Prepare, METH_O}, {"stats", Stats, METH_NOARGS}, {}});
  // The flag tells Python the real type.
  const auto run = reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(Run));
  static auto of_program =
      std::to_array<PyMethodDef>({{"run", run, METH_FASTCALL}, {"explain", Explain, METH_VARARGS}, {}});
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, "bitlathe_engine._native", nullptr, -1,
                                functions.data()};

  Reference module = Own(PyModule_Create(&definition));
  failure_class = Own(PyErr_NewException("bitlathe_engine.Failure", nullptr, nullptr)).release();
  if (PyModule_AddObjectRef(module.get(), "Failure", failure_class) < 0) throw ErrorIsSet();
  AddClass<Cancellation>(module.get(), "bitlathe_engine.Cancellation", of_cancellation.data(),
                         NewCancellation);
  AddClass<SharedEngine>(module.get(), "bitlathe_engine._native.Engine", of_engine.data(), NewEngine);
  AddClass<EmbeddedProgram>(module.get(), "bitlathe_engine.Program", of_program.data());
  Py_AtExit(OnExit);
  return module;
}

}  // namespace
}  // namespace bitlathe::python

// NOLINTNEXTLINE(bugprone-reserved-identifier): Python makes the name from the module's.
PyMODINIT_FUNC PyInit__native() { return bitlathe::python::Entry(bitlathe::python::MakeModule); }
