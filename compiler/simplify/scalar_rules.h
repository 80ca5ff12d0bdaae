// Matches the tables in rules/ against nodes. With the rule "shr-shl", for x: uint8:
//
//   before   (x >> 2) << 2
//   after    x & 252
#pragma once

#include <optional>

#include "compiler/simplify/rewriter.h"

namespace bitlathe {

// What the first rule that matches an elementwise node makes of it.
std::optional<NodeId> ApplyScalarRules(Rewriter& rewriter, NodeId id);

}  // namespace bitlathe
