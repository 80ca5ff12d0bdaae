// Matches the tables in rules/ against nodes.
#pragma once

#include <optional>

#include "compiler/simplify/rewriter.h"

namespace bitlathe {

// What the first rule that matches an elementwise node makes of it.
std::optional<NodeId> ApplyScalarRules(Rewriter& rewriter, NodeId id);

}  // namespace bitlathe
