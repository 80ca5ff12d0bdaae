// NumPy's universal functions: which type each computes in, and the core operations that it becomes.
#pragma once

#include <span>
#include <string_view>

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

// How the operands' common type becomes the type to compute in.
enum class Loop : uint8_t {
  kCommon,
  kBoolAsInt8,
  kSmallestFloat,  // The narrowest float that holds an integer operand.
  kIntegerAsFloat64,
  kComparison,  // Exact for any two integers. Gives bool.
  kPredicate,   // Gives bool.
  kLogical,     // On each operand's truth.
  kBitCount,    // Like kBoolAsInt8. Gives uint8.
};

struct Ufunc {
  std::string_view names;
  int arity;
  TypeSet types;  // Those that it can compute in.
  Loop loop;
  // The operands have the loop's type, and shapes that broadcast. A unary function ignores `y`.
  StatusOr<NodeId> (*emit)(Context& context, NodeId x, NodeId y);
  std::string_view note;
};

std::span<const Ufunc> Ufuncs();
const Ufunc& FindUfunc(std::string_view name);

}  // namespace bitlathe::frontend
