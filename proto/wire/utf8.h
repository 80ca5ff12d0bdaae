// Protobuf's strings must be UTF-8, as must Python's source.
#pragma once

#include <string>
#include <string_view>

#include "compiler/base/status.h"

namespace bitlathe::wire {

bool IsUtf8(std::string_view bytes);

// A file's text without its byte-order mark. A refusal names `path` and the line.
StatusOr<std::string> Utf8Text(std::string_view bytes, const std::string& path);

}  // namespace bitlathe::wire
