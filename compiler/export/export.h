// A program as a C header and a static library. docs/export.md describes them, and how the proof goes.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/codegen/code_generator.h"
#include "compiler/frontend/program.h"

namespace bitlathe {

struct ExportedFunction {
  std::string name;  // The one asked for, made fit for C.
  std::string header;
  std::string archive;
};

// Signature::Parse describes the layouts. The function gives NumPy's bits for every extent that it
// accepts; a program for which that cannot be proved is refused. Like Lower, this may throw TooIntricate.
StatusOr<ExportedFunction> Export(const Program& program, std::string_view name,
                                  std::span<const std::string> layouts, CodeGenerator& generator);

}  // namespace bitlathe
