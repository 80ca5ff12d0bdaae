// Links object files into this process with ORC, and unlinks them again.
#pragma once

#include <memory>
#include <string_view>

#include "compiler/base/status.h"
#include "compiler/lower/kernel.h"

namespace bitlathe {

// Its code is unloaded when the last holder lets go, so never while it runs.
struct LoadedKernel {
  KernelFunction function;
  int64_t mapped_bytes;
};

// Thread-safe. Kernels may outlive it.
class Jit {
 public:
  Jit();

  StatusOr<std::shared_ptr<const LoadedKernel>> Link(std::string_view object_file);

  // The kernels that somebody still holds.
  int64_t loaded() const;

 private:
  struct Session;
  std::shared_ptr<Session> session_;
};

}  // namespace bitlathe
