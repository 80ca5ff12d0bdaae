// The C header of an export.
#pragma once

#include <span>
#include <string>

#include "compiler/codegen/target.h"
#include "compiler/export/c_names.h"

namespace bitlathe {

// `imports` are the functions that the library calls and does not define.
std::string WriteHeader(const CNames& names, const Signature& signature, const Coverage& coverage,
                        const Target& target, std::span<const std::string> imports);

}  // namespace bitlathe
