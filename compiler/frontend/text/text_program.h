#pragma once

#include <string_view>

#include "compiler/frontend/program.h"

namespace bitlathe {

// The name of the function that a program from ParseProgramText calls. Empty for any other program.
std::string_view EntryPointName(const Program& program);

}  // namespace bitlathe
