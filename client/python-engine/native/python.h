// The little of Python's stable ABI that wants wrapping: references, errors and the GIL.
#pragma once

#include <Python.h>

#include <memory>
#include <utility>

#include "runtime/guarded.h"

namespace bitlathe::python {

struct DropReference {
  void operator()(PyObject* object) const { Py_DECREF(object); }
};

// It must go while the GIL is held.
using Reference = std::unique_ptr<PyObject, DropReference>;

// Thrown when a Python exception has been set.
struct ErrorIsSet {};

// Takes what a function of Python's returned.
inline Reference Own(PyObject* result) {
  if (result == nullptr) throw ErrorIsSet();
  return Reference(result);
}

// The class bitlathe_engine.Failure.
extern PyObject* failure_class;

// Raises a Failure, unless a signal handler's exception is what stopped the work.
[[noreturn]] void Raise(const Status& status);

template <typename T>
T OrRaise(StatusOr<T> result) {
  if (!result.ok()) Raise(result.status());
  return *std::move(result);
}

// The body of a function that Python calls. `work` returns a Reference.
template <typename Work>
PyObject* Entry(const Work& work) {
  try {
    return OrRaise(Guarded([&]() -> StatusOr<PyObject*> { return work().release(); }));
  } catch (const ErrorIsSet&) {
    return nullptr;
  }
}

// Other threads run Python while this lives.
class WithoutGil {
 public:
  WithoutGil() : thread_(PyEval_SaveThread()) {}
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;
  ~WithoutGil() { Reacquire(); }

  // False if one raised an exception. Only the main thread has any to run.
  bool RunSignalHandlers();

 private:
  void Reacquire();

  PyThreadState* thread_;
};

// A Python object that holds a T.
template <typename T>
struct Boxed {
  static T& Of(PyObject* object) { return *reinterpret_cast<Boxed*>(object)->value; }

  template <typename... Arguments>
  static Reference New(Arguments&&... arguments) {
    auto made = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    Reference object = Own(PyType_GenericAlloc(type, 0));
    reinterpret_cast<Boxed*>(object.get())->value = made.release();
    return object;
  }

  static void Deallocate(PyObject* object) {
    delete reinterpret_cast<Boxed*>(object)->value;
    PyObject_Free(object);
    Py_DECREF(reinterpret_cast<PyObject*>(type));
  }

  static inline PyTypeObject* type = nullptr;

  PyObject header;
  T* value;
};

}  // namespace bitlathe::python
