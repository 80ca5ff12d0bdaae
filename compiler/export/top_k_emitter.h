// Top-k for an export, which cannot call the runtime's.
#pragma once

#include <llvm/IR/Module.h>

#include "compiler/base/dtype.h"

namespace bitlathe {

// `void (values*, int64* positions, int64 first_row, int64 end_row, int64 length, int64 k, elements*)`, with
// the results of FindTopK. It is a heap sort within each row of positions, and so needs no memory.
llvm::Function* TopKFunction(llvm::Module& module, DType dtype, bool largest);

}  // namespace bitlathe
