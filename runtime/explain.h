#pragma once

#include <string>

#include "runtime/admission.h"
#include "runtime/call.h"
#include "runtime/native_backend.h"

namespace bitlathe {

// Takes the call's program as far as `stage`, past the plan cache, and shows it there.
StatusOr<std::string> ExplainStage(const Call& call, v1::Stage stage, Admission::Planning& planning,
                                   NativeBackend& native);

}  // namespace bitlathe
