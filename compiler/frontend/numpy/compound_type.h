// The element types that the core IR lacks: records and complex numbers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

struct CompoundType {
  enum Kind : uint8_t {
    kRecord,
    kComplex,
    kOpaque,  // Strings and raw bytes, which a record may carry but a program cannot read.
  };

  struct Field {
    std::string name;
    int64_t offset;
    Shape shape;  // Of a sub-array.
    Value type;   // An ElementType or a CompoundType.
    int64_t size;
  };

  Kind kind;
  int64_t itemsize;
  int64_t alignment = 1;
  ElementType unit = {DType::kUint8};  // What an element is stored as: bytes, or two floats.
  std::vector<Field> fields;
  // Whether its fields are in order and apart. No other record can be described in a file.
  bool is_ordered = true;
  // As the header of a .npy file has it. Types are equal if this is.
  std::string spelling;
};

const CompoundType* ComplexType(Context& context, ElementType part);

// What np.dtype makes of a value. Null if that is no compound type.
StatusOr<const CompoundType*> ToCompoundType(Context& context, const Value& value, bool aligns = false);

// The same record with only these fields, each in its place.
StatusOr<const CompoundType*> WithFields(Context& context, const CompoundType& record, const Values& names);

StatusOr<const CompoundType::Field*> FindField(const CompoundType& record, std::string_view name);

// From its `spelling`.
StatusOr<const CompoundType*> ParseCompoundType(Context& context, std::string_view spelling);

}  // namespace bitlathe::frontend
