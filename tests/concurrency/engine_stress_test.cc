// Threads share an Engine whose caches are too small for their work. It is meant to run under TSan too.
#include <gtest/gtest.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <functional>
#include <latch>
#include <random>
#include <thread>
#include <vector>

#include "runtime/engine.h"

namespace bitlathe {
namespace {

constexpr int kThreads = 6;
constexpr int kCallsForEachThread = 40;
constexpr int kVariants = 8;

// The large one is split among the back end's threads.
constexpr std::array<int64_t, 3> kSizes = {5, 300, 1 << 18};

uint8_t ElementOf(int64_t position, int salt) { return static_cast<uint8_t>(position * 7 + salt); }

// Each variant is a kernel of its own. The sum needs partial totals, and the scan a temporary.
std::string Variant(int variant) {
  return fmt::format(
      "import numpy as np\ndef f(x):\n y = (x >> {}) ^ x\n return y, y.sum(), np.cumsum(y)[::-1] + 1\n",
      variant);
}

Status CheckOutputs(const Tensors& outputs, int variant, int salt) {
  const int64_t size = outputs[0].shape()[0];
  const auto* mixed = reinterpret_cast<const uint8_t*>(outputs[0].data());
  const auto* running = reinterpret_cast<const uint64_t*>(outputs[2].data());
  uint64_t total = 0;
  for (int64_t i = 0; i < size; ++i) {
    const uint8_t wanted = (ElementOf(i, salt) >> variant) ^ ElementOf(i, salt);
    total += wanted;
    if (mixed[i] != wanted || running[size - 1 - i] != total + 1)
      return absl::DataLossError(fmt::format("variant {} is wrong at {} of {}", variant, i, size));
  }
  return outputs[1].At(0) == total ? OkStatus() : absl::DataLossError("the sum is wrong");
}

Status OneCall(Engine& engine, Strategy kind, int variant, int64_t size, int salt) {
  BITLATHE_ASSIGN(const Tensor x, engine.pool().Allocate({DType::kUint8, {size}}));
  std::byte* const data = x.data();
  for (int64_t i = 0; i < size; ++i) data[i] = std::byte{ElementOf(i, salt)};
  CallReport report;
  const std::string text = Variant(variant);
  const auto parse = [&] { return ParseProgramText(text, "variant.py", ""); };
  BITLATHE_ASSIGN(const auto program, engine.programs().Register(text, parse, report));
  const Invocation invocation{program, {{"x", x}}};
  BITLATHE_ASSIGN(const PreparedCall call, engine.Prepare(invocation, report));
  if (salt % 8 == 0) BITLATHE_TRY(engine.Explain(invocation, Stage::kLoops, report).status());
  BITLATHE_ASSIGN(const Runnable runnable, engine.Load(call.program, kind, report));
  BITLATHE_ASSIGN(const Tensors outputs, engine.Run(runnable, call.operands, report));
  return CheckOutputs(outputs, variant, salt);
}

void OnEachThread(const std::function<void(int)>& work) {
  std::latch start(kThreads);
  std::vector<std::jthread> threads;
  threads.reserve(kThreads);
  for (int thread = 0; thread < kThreads; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
}

void CallAtRandom(Engine& engine, int seed) {
  constexpr std::array kKinds = {Strategy::kCompile, Strategy::kCompile, Strategy::kQuickest,
                                 Strategy::kCompiledIfReady, Strategy::kInterpret};
  std::mt19937 random(seed);
  for (int i = 0; i < kCallsForEachThread; ++i) {
    const Strategy kind = kKinds[random() % kKinds.size()];
    const auto variant = static_cast<int>(random() % kVariants);
    EXPECT_EQ(OneCall(engine, kind, variant, kSizes[random() % kSizes.size()], seed + i), OkStatus());
    EXPECT_GT(engine.stats().programs, 0);
  }
}

class EngineStress : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(folder_); }

  std::unique_ptr<Engine> CrampedEngine() const {
    Engine::Options options;
    options.native.threads = 4;
    options.native.max_cached_kernels = 4;
    options.native.cache_dir = folder_;
    options.max_idle_buffer_bytes = 4 << 20;
    options.max_programs = 3;
    options.max_plans = 4;
    return Engine::Create(options).value();
  }

 private:
  const std::string folder_ = fmt::format("{}bitlathe-stress-{}", testing::TempDir(), getpid());
};

TEST_F(EngineStress, EveryCacheEvictsWhileKernelsRun) {
  const std::unique_ptr<Engine> engine = CrampedEngine();
  OnEachThread([&](int thread) { CallAtRandom(*engine, thread); });
  const EngineStats stats = engine->stats();
  EXPECT_GT(stats.kernels.evictions, 0);
  EXPECT_GT(stats.kernels.disk_hits, 0);
  EXPECT_GT(stats.interpreted_runs, 0);
}

TEST_F(EngineStress, TwoEnginesShareADiskCache) {
  const std::array engines = {CrampedEngine(), CrampedEngine()};
  OnEachThread([&](int thread) { CallAtRandom(*engines[thread % 2], thread); });
  for (const auto& engine : engines) EXPECT_GT(engine->stats().kernels.disk_hits, 0);
}

TEST_F(EngineStress, AllThreadsAskForOneNewKernel) {
  const std::unique_ptr<Engine> engine = CrampedEngine();
  for (int variant = 0; variant < kVariants; ++variant) {
    OnEachThread([&](int thread) {
      const Strategy kind = thread % 2 == 0 ? Strategy::kCompile : Strategy::kQuickest;
      EXPECT_EQ(OneCall(*engine, kind, variant, 300, thread), OkStatus());
    });
  }
}

TEST_F(EngineStress, AnEngineEndsWithBackgroundCompilesQueued) {
  for (int round = 0; round < 4; ++round) {
    const std::unique_ptr<Engine> engine = CrampedEngine();
    OnEachThread([&](int thread) {
      for (int i = 0; i < 3; ++i)
        EXPECT_EQ(OneCall(*engine, Strategy::kQuickest, (thread + round) % kVariants, 5, i), OkStatus());
    });
  }
}

}  // namespace
}  // namespace bitlathe
