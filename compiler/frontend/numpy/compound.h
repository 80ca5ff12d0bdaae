// Arrays of records and of complex numbers.
//
// One is an ordinary array with an extra last axis, which holds an element's bytes or its two parts. So
// fields and parts are views, and nothing after the front end knows of these types. A call with such an
// argument goes to the function's overload in the prelude, and is refused if there is none.
#pragma once

#include "compiler/frontend/numpy/compound_type.h"
#include "compiler/frontend/numpy/library.h"

namespace bitlathe::frontend {

struct CompoundArray {
  enum Form : uint8_t { kArray, kScalar, kPythonComplex };

  const CompoundType* type;
  Array* storage;  // Of `type->unit`.
  Form form = kArray;

  Shape shape() const { return {storage->shape().begin(), storage->shape().end() - 1}; }
};

// A view of an array, of any type, whose last axis has the bytes of one element.
StatusOr<CompoundArray*> AsCompound(Context& context, Array& array, const CompoundType& type);

// Makes an array of any kind, or what NumPy would make one of, the graph's next output.
Status AddResult(Context& context, std::string name, const Value& value);

// What the overloads need, in the module "core".
Family CompoundIntrinsics();

}  // namespace bitlathe::frontend
