// The static library of an export: its kernels, and the functions that c_interface.h lists.
#pragma once

#include <string>
#include <vector>

#include "compiler/codegen/code_generator.h"
#include "compiler/export/c_names.h"

namespace bitlathe {

struct StaticLibrary {
  std::string archive;
  std::vector<std::string> imports;  // What it calls and does not define.
};

StaticLibrary CompileLibrary(const CNames& names, const Coverage& coverage, CodeGenerator& generator);

}  // namespace bitlathe
