#pragma once

#include <string>

#include "client/cpp/request.h"

namespace bitlathe::cli {

// Program text, as FILE or FILE:FUNCTION, or a Graph message in a .json, .textproto or .pb file.
StatusOr<client::Program> ReadProgram(const std::string& argument);

}  // namespace bitlathe::cli
