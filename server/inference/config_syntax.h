// A model's configuration, from the two ways of writing it. A field that it lacks is refused, since
// that is either a slip or a feature of Triton's that would change the results.
#pragma once

#include <string>
#include <string_view>

#include "compiler/base/status.h"
#include "server/inference/datatypes.h"

namespace bitlathe::inference {

// Protobuf's text format, as in config.pbtxt.
StatusOr<pb::ModelConfig> ParseTextConfig(std::string_view bytes, const std::string& label);

// JSON, as in a load request.
StatusOr<pb::ModelConfig> ParseJsonConfig(const std::string& text);

}  // namespace bitlathe::inference
