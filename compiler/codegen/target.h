// The processor to compile for.
#pragma once

#include <string>

#include "compiler/base/status.h"
#include "compiler/codegen/host.h"
#include "compiler/vectorize/vector_program.h"

namespace bitlathe {

// The host, with the 64-byte vector programs of AVX-512 split into its own registers. It lets any
// machine test them.
inline constexpr std::string_view kWideHost = "host-wide";

struct Target {
  enum class Architecture : uint8_t { kX86, kAArch64 };

  Architecture architecture;
  std::string triple;
  std::string cpu;  // The code is scheduled for it.
  // The code has the instructions of this processor, changed by `features`.
  std::string base_cpu;
  std::string features;
  VectorTarget vectors;
  int native_bytes = 16;  // Of a real register.
  bool converts_float16 = false;
  bool has_sve = false;
  // Code for another processor can be listed and exported, but not run.
  bool runs_here = false;

  // `cpu` is LLVM's name for an x86-64 or AArch64 processor, kWideHost, or empty for the host.
  static StatusOr<Target> ForCpu(const std::string& cpu, const Host& host = Host::This());

  // `cpu` is one of that architecture, or empty for its baseline: x86-64-v2 or Armv8.0.
  static StatusOr<Target> ForArchitecture(Architecture architecture, const std::string& cpu);
};

}  // namespace bitlathe
