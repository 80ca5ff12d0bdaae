#include "runtime/native/native_backend.h"

#include <atomic>

#include "compiler/base/buffer_pool.h"
#include "compiler/base/checkpoint.h"
#include "compiler/codegen/code_generator.h"
#include "compiler/lower/print_plan.h"
#include "compiler/vectorize/vectorize.h"
#include "runtime/guarded.h"
#include "runtime/native/disk_cache.h"
#include "runtime/native/kernel_cache.h"
#include "runtime/native/launcher.h"
#include "runtime/native/plan_run.h"
#include "runtime/programs/lru_cache.h"
#include "runtime/worker/worker_pool.h"

namespace bitlathe {
namespace {

// A running plan holds its kernels even when they are evicted, and each takes up to three of the
// process's 65,530 mappings.
constexpr int64_t kMaxKernelsBeyondCache = 8192;

struct Failure {
  Status status;
  std::chrono::steady_clock::time_point expiry;
};

}  // namespace

class Executable {
 public:
  std::shared_ptr<const Plan> plan;
  std::vector<std::shared_ptr<const LoadedKernel>> kernels;  // In the plan's order.
};

struct NativeBackend::Parts {
  Parts(const Options& options, Target target, BufferPool* pool)
      : generator(std::move(target)),
        memory(options.max_cached_kernels, options.max_cached_bytes),
        failures(options.max_cached_kernels, INT64_MAX),
        launcher(options.threads),
        pool(*pool),
        max_loaded_kernels(options.max_cached_kernels + kMaxKernelsBeyondCache),
        cache_limit_name(options.max_cached_kernels_name) {}

  StatusOr<std::string> Generate(const Kernel& kernel, CodeGenerator::Format format) {
    if (workers != nullptr) return workers->Compile(kernel, format);
    return Contained([&]() -> StatusOr<std::string> { return generator.Compile(kernel, format); });
  }

  StatusOr<std::string> CompileUnlessItFailed(const Plan::KeyedKernel& kernel, CodeGenerator::Format format) {
    const auto known = failures.Find(kernel.key);
    if (known != nullptr && std::chrono::steady_clock::now() < known->expiry) return known->status;
    StatusOr<std::string> code = Generate(kernel.kernel, format);
    if (!code.ok()) {
      ++failure_count;
      const auto expiry = std::chrono::steady_clock::now() + kCompileRetryPeriod;
      failures.Insert(kernel.key, std::make_shared<const Failure>(Failure{code.status(), expiry}), 0);
    }
    return code;
  }

  KernelCache::Result ReadOrCompile(const Plan::KeyedKernel& kernel, LoadReport& report) {
    if (jit.loaded() >= max_loaded_kernels) {
      return absl::ResourceExhaustedError(
          fmt::format("running programs hold {} kernels, which is {} more than {}", max_loaded_kernels,
                      kMaxKernelsBeyondCache, cache_limit_name));
    }
    if (const std::optional<std::string> stored = disk ? disk->Read(kernel.key) : std::nullopt) {
      ++report.from_disk;
      return jit.Link(*stored);
    }
    BITLATHE_ASSIGN(const std::string object_file,
                    CompileUnlessItFailed(kernel, CodeGenerator::Format::kObject));
    if (disk) disk->Write(kernel.key, object_file);
    ++report.compiled;
    return jit.Link(object_file);
  }

  // Null if it is not there.
  std::shared_ptr<const LoadedKernel> ReadFromDisk(const std::string& key) {
    if (disk == nullptr || jit.loaded() >= max_loaded_kernels) return nullptr;
    const std::optional<std::string> stored = disk->Read(key);
    return stored ? memory.FindOrLoad(key, [&] { return jit.Link(*stored); }).value_or(nullptr) : nullptr;
  }

  void Record(const LoadReport& counts, LoadReport* report) {
    compiles += counts.compiled;
    memory_hits += counts.from_memory;
    disk_hits += counts.from_disk;
    if (report != nullptr) *report = counts;
  }

  CodeGenerator generator;
  std::unique_ptr<worker::WorkerPool> workers;
  Jit jit;
  KernelCache memory;
  LruCache<const Failure> failures;
  std::unique_ptr<DiskCache> disk;
  Launcher launcher;
  BufferPool& pool;
  const int64_t max_loaded_kernels;
  const std::string cache_limit_name;
  std::atomic<int64_t> failure_count = 0;
  std::atomic<int64_t> compiles = 0;
  std::atomic<int64_t> memory_hits = 0;
  std::atomic<int64_t> disk_hits = 0;
};

double TemporaryBytes(const Executable& executable) { return PeakTemporaryBytes(*executable.plan); }

StatusOr<std::unique_ptr<NativeBackend>> NativeBackend::Create(const Options& options, BufferPool* pool) {
  BITLATHE_ASSIGN(Target target, Target::ForCpu(options.cpu));
  auto parts = std::make_unique<Parts>(options, std::move(target), pool);
  if (options.workers.max_workers > 0) {
    BITLATHE_ASSIGN(parts->workers,
                    worker::WorkerPool::Start(options.cpu, parts->generator.Fingerprint(), options.workers));
  }
  if (!options.cache_dir.empty()) {
    BITLATHE_ASSIGN(parts->disk, DiskCache::Open(options.cache_dir, parts->generator.Fingerprint(),
                                                 options.max_disk_bytes));
  }
  return std::unique_ptr<NativeBackend>(new NativeBackend(std::move(parts)));
}

NativeBackend::NativeBackend(std::unique_ptr<Parts> parts) : parts_(std::move(parts)) {}

NativeBackend::~NativeBackend() = default;

StatusOr<std::shared_ptr<const Executable>> NativeBackend::Load(std::shared_ptr<const Plan> plan,
                                                                LoadReport* report) {
  if (const Target& target = parts_->generator.target(); !target.runs_here) {
    return absl::FailedPreconditionError(
        fmt::format("this machine cannot run code for the CPU '{}'", target.cpu));
  }
  auto executable = std::make_shared<Executable>();
  LoadReport counts;
  for (const Plan::KeyedKernel& kernel : plan->kernels) {
    BITLATHE_ASSIGN(executable->kernels.emplace_back(), parts_->memory.FindOrLoad(kernel.key, [&] {
      Checkpoint();
      return parts_->ReadOrCompile(kernel, counts);
    }));
  }
  counts.from_memory = static_cast<int>(plan->kernels.size()) - counts.compiled - counts.from_disk;
  parts_->Record(counts, report);
  executable->plan = std::move(plan);
  return executable;
}

std::shared_ptr<const Executable> NativeBackend::LoadIfCached(std::shared_ptr<const Plan> plan,
                                                              bool reads_disk, LoadReport* report) {
  auto executable = std::make_shared<Executable>();
  LoadReport counts;
  for (const Plan::KeyedKernel& kernel : plan->kernels) {
    std::shared_ptr<const LoadedKernel> loaded = parts_->memory.Find(kernel.key);
    ++(loaded != nullptr ? counts.from_memory : counts.from_disk);
    if (loaded == nullptr && reads_disk) loaded = parts_->ReadFromDisk(kernel.key);
    if (loaded == nullptr) return nullptr;
    executable->kernels.push_back(std::move(loaded));
  }
  parts_->Record(counts, report);
  executable->plan = std::move(plan);
  return executable;
}

Status NativeBackend::Run(const Executable& executable, std::span<const Tensor> inputs,
                          std::span<const Tensor> outputs) {
  absl::InlinedVector<KernelFunction, 4> functions;
  for (const auto& kernel : executable.kernels) functions.push_back(kernel->function);
  return RunPlan(*executable.plan, functions, inputs, outputs, parts_->launcher, parts_->pool);
}

StatusOr<std::string> NativeBackend::Explain(const Plan& plan, Listing listing) {
  if (listing == Listing::kLoops) {
    std::vector<std::vector<std::string>> remarks;
    for (const auto& [kernel, key] : plan.kernels) {
      Checkpoint();
      const VectorProgram program = Vectorize(kernel, parts_->generator.target().vectors);
      remarks.push_back({fmt::format("vector step {}, {}", program.step, program.strategy)});
      for (const std::string& obstacle : program.obstacles)
        remarks.back().push_back("held back: " + obstacle);
    }
    return Print(plan, remarks);
  }
  const bool is_ir = listing == Listing::kLlvm;
  const auto format = is_ir ? CodeGenerator::Format::kLlvmIr : CodeGenerator::Format::kAssembly;
  std::string text;
  for (int index = 0; const Plan::KeyedKernel& kernel : plan.kernels) {
    BITLATHE_ASSIGN(const std::string code, parts_->CompileUnlessItFailed(kernel, format));
    text += fmt::format("{} kernel {}\n{}", is_ir ? ";" : "#", index++, code);
  }
  return text;
}

KernelStats NativeBackend::stats() const {
  const KernelCache::Usage usage = parts_->memory.usage();
  return {parts_->compiles, parts_->memory_hits, parts_->disk_hits,    usage.evictions,
          usage.kernels,    usage.bytes,         parts_->failure_count};
}

void NativeBackend::StopCompiling() {
  if (parts_->workers != nullptr) parts_->workers->Stop();
}

}  // namespace bitlathe
