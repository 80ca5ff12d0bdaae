#include "client/python-engine/native/python.h"

#include <unistd.h>

namespace bitlathe::python {

PyObject* failure_class = nullptr;

void Raise(const Status& status) {
  if (PyErr_Occurred() == nullptr) {
    const auto text = status.message();
    const Reference message = Own(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
    const Reference arguments = Own(Py_BuildValue("(iO)", static_cast<int>(status.code()), message.get()));
    PyErr_SetObject(failure_class, arguments.get());
  }
  throw ErrorIsSet();
}

void WithoutGil::Reacquire() {
  try {
    PyEval_RestoreThread(thread_);
  } catch (...) {
    // Python is exiting, and ends a daemon thread by unwinding it, which would drop references without the
    // GIL. The thread sleeps instead, as Python itself has it do from 3.14.
    while (true) pause();
  }
}

bool WithoutGil::RunSignalHandlers() {
  Reacquire();
  const bool is_quiet = PyErr_CheckSignals() == 0;
  thread_ = PyEval_SaveThread();
  return is_quiet;
}

}  // namespace bitlathe::python
