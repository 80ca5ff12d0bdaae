// One node of a Graph message, as a call into the NumPy-level library.
#pragma once

#include <map>
#include <memory>
#include <string_view>

#include "compiler/frontend/numpy/context.h"

namespace bitlathe::v1 {
class Node;
}

namespace bitlathe::frontend {

using NamedValues = std::map<std::string_view, Value>;

// The node's results. Its references and enums must have been validated. `owner` keeps it alive,
// since constants stay in the message's own memory.
StatusOr<Values> EvaluateNode(Context& context, const v1::Node& node, const NamedValues& named,
                              const std::shared_ptr<const void>& owner);

}  // namespace bitlathe::frontend
