// Between NumPy's arrays and tensors. Everything here needs the GIL.
#pragma once

#include <cstdint>

#include "client/python-engine/native/python.h"
#include "compiler/base/tensor.h"

namespace bitlathe::python {

// Comes before the others. NumPy is left until then, so that the wheel's commands start without it.
void ImportNumPy(int64_t max_idle_bytes);

// A tensor on the array's own memory, which the caller must keep alive.
StatusOr<Tensor> Borrow(PyObject* array, bool for_writing);

// C-contiguous and uninitialised. It owns its memory, which comes from a pool if it is large.
Reference NewArray(const TensorType& type);
std::byte* DataOf(PyObject* array);

// What that pool holds for reuse.
int64_t IdleArrayBytes();

}  // namespace bitlathe::python
