#pragma once

#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Triple.h>

#include <string>

namespace bitlathe {

// How LLVM's functions take a target triple. Both types are made from its text.
#if LLVM_VERSION_MAJOR >= 22
using TripleArgument = llvm::Triple;
#else
using TripleArgument = std::string;
#endif

}  // namespace bitlathe
