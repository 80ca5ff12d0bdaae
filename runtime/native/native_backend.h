// Runs plans as machine code: the kernel cache, the JIT and the threads.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "compiler/base/tensor.h"
#include "runtime/report.h"
#include "runtime/worker/limits.h"

namespace bitlathe {

class BufferPool;
struct Plan;

// A plan with its machine code, which stays loaded for as long as this lives.
class Executable;

// The most that it holds at once while it runs.
double TemporaryBytes(const Executable& executable);

// A failed compile is remembered for this long, since the cause may be the machine and not the kernel.
inline constexpr std::chrono::minutes kCompileRetryPeriod{10};

// Thread-safe.
class NativeBackend {
 public:
  struct Options {
    std::string cpu;  // An LLVM CPU name; empty for the host.
    int threads = 0;  // 0 for all cores.
    int64_t max_cached_kernels = 4096;
    std::string max_cached_kernels_name = "the cache holds";  // For a refusal to cite.
    int64_t max_cached_bytes = int64_t{256} << 20;
    std::string cache_dir;  // Empty for no disk cache.
    int64_t max_disk_bytes = int64_t{1} << 30;
    worker::Limits workers;
  };

  // Temporaries come from `pool`, which must outlive the backend.
  static StatusOr<std::unique_ptr<NativeBackend>> Create(const Options& options, BufferPool* pool);
  ~NativeBackend();

  // Compiles what the caches lack. Concurrent calls share each kernel's one compile. Callers keep
  // the plan and call this for each request, so that the cache alone decides what stays loaded.
  StatusOr<std::shared_ptr<const Executable>> Load(std::shared_ptr<const Plan> plan, LoadReport* report);

  // As Load, but it never waits for a compile: null unless every kernel is in memory, or else on disk.
  std::shared_ptr<const Executable> LoadIfCached(std::shared_ptr<const Plan> plan, bool reads_disk,
                                                 LoadReport* report);

  // `inputs` have the plan's types and strides. `outputs` are row-major and overlap no input.
  Status Run(const Executable& executable, std::span<const Tensor> inputs, std::span<const Tensor> outputs);

  enum class Listing : uint8_t { kLoops, kLlvm, kAssembly };
  StatusOr<std::string> Explain(const Plan& plan, Listing listing);

  // Makes the compiles that are under way in workers fail now.
  void StopCompiling();

  KernelStats stats() const;

 private:
  struct Parts;
  explicit NativeBackend(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace bitlathe
