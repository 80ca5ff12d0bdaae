// The node of a Graph message that calls a function of the library by name.
#pragma once

#include <absl/functional/function_ref.h>

#include <string>

#include "compiler/frontend/message/node_reader.h"

namespace bitlathe::v1 {
class Call;
}

namespace bitlathe::frontend {

// Checks all that does not depend on the inputs. `check_reference` is given each name of a value.
Status CheckCall(const v1::Call& call, absl::FunctionRef<Status(const std::string&)> check_reference);

// The call must have passed CheckCall, and must outlive the context.
StatusOr<Value> EvaluateCall(Context& context, const v1::Call& call, const NamedValues& named);

// The array's value in memory of its own, so that it keeps no trace of a layout and shares no write.
StatusOr<Value> RowMajorCopy(Context& context, const Value& value);

}  // namespace bitlathe::frontend
