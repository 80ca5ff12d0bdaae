#pragma once

#include "compiler/eval/helpers.h"
#include "compiler/ir/node.h"

namespace bitlathe {

// The routine for Op::kScatter.
void ScatterElements(const Tensor& base, const Tensor& indices, const Tensor& updates,
                     const ScatterAttrs& how, const Tensor& result, Helpers& helpers);

}  // namespace bitlathe
