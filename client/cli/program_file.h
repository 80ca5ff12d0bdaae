#pragma once

#include <string>

#include "client/cpp/request.h"
#include "compiler/base/buffer_pool.h"

namespace bitlathe::cli {

// Program text, as FILE or FILE:FUNCTION, or a Graph message in a .json, .textproto or .pb file.
StatusOr<client::Program> ReadProgram(const std::string& argument, BufferPool& pool);

}  // namespace bitlathe::cli
