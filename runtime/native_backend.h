// Runs core graphs as machine code: lowering, the kernel cache, the JIT and the threads.
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "compiler/ir/graph.h"
#include "runtime/worker/limits.h"

namespace bitlathe {

class BufferPool;
struct Plan;

// Fuses a graph into kernels, for inputs with these byte strides. It uses no LLVM.
std::shared_ptr<const Plan> MakePlan(const Graph& graph, std::span<const Dims> input_strides);

// A plan with its machine code, which stays loaded for as long as this lives.
class Executable;

// The most that it holds at once while it runs.
double TemporaryBytes(const Executable& executable);

// A failed compile is remembered for this long, since the cause may be the machine and not the kernel.
inline constexpr std::chrono::minutes kCompileRetryPeriod{10};

struct LoadReport {
  int compiled = 0;
  int from_memory = 0;
  int from_disk = 0;
};

struct KernelStats {
  int64_t compiles = 0;
  int64_t memory_hits = 0;
  int64_t disk_hits = 0;
  int64_t evictions = 0;
  int64_t loaded_kernels = 0;
  int64_t loaded_bytes = 0;
  int64_t failures = 0;
};

// Thread-safe.
class NativeBackend {
 public:
  struct Options {
    std::string cpu;  // An LLVM CPU name; empty for the host.
    int threads = 0;  // 0 for all cores.
    int64_t max_cached_kernels = 4096;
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

  // As Load, but null unless every kernel is in memory.
  std::shared_ptr<const Executable> LoadIfCached(std::shared_ptr<const Plan> plan, LoadReport* report);

  // `inputs` have the plan's types and strides. `outputs` are row-major and overlap no input.
  Status Run(const Executable& executable, std::span<const Tensor> inputs, std::span<const Tensor> outputs);

  enum class Listing : uint8_t { kLoops, kLlvm, kAssembly };
  StatusOr<std::string> Explain(const Plan& plan, Listing listing);

  // Makes the compiles that are under way in workers fail now.
  void StopCompiling();

  KernelStats stats() const;
  void ClearMemoryCache();

 private:
  struct Parts;
  explicit NativeBackend(std::unique_ptr<Parts> parts);
  std::unique_ptr<Parts> parts_;
};

}  // namespace bitlathe
