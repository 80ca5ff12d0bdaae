// `**`, for the cases that are not transcendental.
#pragma once

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::frontend {

// The operands have one type, and shapes that broadcast.
StatusOr<NodeId> Power(Context& context, NodeId base, NodeId exponent);

}  // namespace bitlathe::frontend
