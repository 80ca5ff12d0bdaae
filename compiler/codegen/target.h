// The processor to compile for.
#pragma once

#include <string>

#include "compiler/base/status.h"
#include "compiler/vectorize/vector_program.h"

namespace bitlathe {

struct Target {
  enum class Architecture : uint8_t { kX86, kAArch64 };

  Architecture architecture;
  std::string triple;
  std::string cpu;
  std::string features;
  VectorTarget vectors;
  bool converts_float16 = false;
  // Code for another processor can be listed, but not run.
  bool runs_here = false;

  // `cpu` is LLVM's name for an x86-64 or AArch64 processor, or empty for the host.
  static StatusOr<Target> ForCpu(const std::string& cpu);
};

}  // namespace bitlathe
