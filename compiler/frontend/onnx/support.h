// Whether Bitlathe has all that a model needs.
#pragma once

#include "compiler/frontend/onnx/messages.h"

namespace bitlathe::frontend::onnx {

// The version of ONNX's own operators that the model uses, or 0 if it names none.
int64_t OpsetOf(const pb::ModelProto& model);

// The refusal lists every operator, attribute, type and kind of storage that is missing.
Status CheckSupport(const pb::ModelProto& model);

}  // namespace bitlathe::frontend::onnx
