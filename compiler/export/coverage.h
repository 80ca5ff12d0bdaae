// Finds out which sizes a program accepts, and covers them with variants.
//
// Open extents that must be equal share a variable. A variable has a period: RAW10's rows are multiples
// of 5 bytes, and `x[::2]` ends in one way for even sizes and in another for odd ones. Each remainder
// gets one variant for all its large sizes, and each size below those gets a variant of its own.
//
// Nothing here bears on whether a result is right. A wrong guess only makes MakeVariant refuse.
#pragma once

#include <set>
#include <vector>

#include "compiler/export/signature.h"
#include "compiler/export/variant.h"

namespace bitlathe {

struct Coverage {
  // What is accepted of one variable, unless NumPy itself refuses the size.
  struct Variable {
    int64_t least = 0;
    int64_t greatest = 0;
    int64_t period = 1;
    std::set<int64_t> remainders;
  };

  std::vector<int> variable_of;  // For each of the signature's parameters.
  std::vector<Variable> variables;
  bool takes_every_combination = true;  // Of the variables' remainders.
  // All have outputs of the same names, types and ranks. Where two overlap, either will do.
  std::vector<Variant> variants;

  // A stage is one step of a plan. The variants for small sizes do not count, since threads gain little
  // there.
  size_t StageCount() const;
};

StatusOr<Coverage> Cover(const Program& program, const Signature& signature);

}  // namespace bitlathe
