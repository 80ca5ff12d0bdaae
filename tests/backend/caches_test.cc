#include <gtest/gtest.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <latch>
#include <thread>

#include "tests/backend/harness.h"

namespace bitlathe {
namespace {

namespace fs = std::filesystem;

Job Adding(int constant) {
  return MakeJob("return x + " + std::to_string(constant), {{"x", {DType::kInt32, {100}}}});
}

int64_t ExecutableAnonymousBytes() {
  std::ifstream maps("/proc/self/maps");
  int64_t bytes = 0;
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" r-xp 00000000 00:00 0") == std::string::npos) continue;
    bytes += static_cast<int64_t>(std::stoull(line.substr(line.find('-') + 1), nullptr, 16) -
                                  std::stoull(line, nullptr, 16));
  }
  return bytes;
}

TEST(KernelCache, ConcurrentRequestsShareOneCompile) {
  constexpr int kThreads = 8;
  const auto backend = MakeBackend();
  const Job job = Adding(1);
  std::latch start(kThreads);
  {
    std::vector<std::jthread> threads;
    for (int i = 0; i < kThreads; ++i) {
      threads.emplace_back([&] {
        start.arrive_and_wait();
        EXPECT_TRUE(RunsCorrectly(*backend, job));
      });
    }
  }
  EXPECT_EQ(backend->stats().compiles, 1);
  EXPECT_EQ(backend->stats().memory_hits, kThreads - 1);
}

TEST(KernelCache, EvictionUnmapsTheCode) {
  auto backend = MakeBackend({.max_cached_kernels = 2});
  const int64_t empty = ExecutableAnonymousBytes();
  for (int i = 1; i <= 2; ++i) ASSERT_TRUE(RunsCorrectly(*backend, Adding(i)));
  const int64_t full = ExecutableAnonymousBytes();
  EXPECT_GT(full, empty);
  for (int i = 3; i <= 20; ++i) ASSERT_TRUE(RunsCorrectly(*backend, Adding(i)));
  EXPECT_EQ(ExecutableAnonymousBytes(), full);
  EXPECT_EQ(backend->stats().evictions, 18);
  backend = nullptr;
  EXPECT_EQ(ExecutableAnonymousBytes(), empty);
}

// Ends the process if it asks for memory that is both writable and executable.
void ForbidWritableCode() {
  constexpr uint32_t kBoth = PROT_WRITE | PROT_EXEC;
  auto filter = std::to_array<sock_filter>({
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mmap, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_mprotect, 0, 4),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_STMT(BPF_ALU | BPF_AND | BPF_K, kBoth),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kBoth, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  });
  const sock_fprog program{filter.size(), filter.data()};
  BITLATHE_CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
  BITLATHE_CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

TEST(JitDeathTest, CodeIsNeverWritableAndExecutableAtOnce) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto compile_and_evict = [] {
    ForbidWritableCode();
    const auto backend = MakeBackend({.max_cached_kernels = 1});
    _exit(RunsCorrectly(*backend, Adding(1)) && RunsCorrectly(*backend, Adding(2)) ? 0 : 1);
  };
  EXPECT_EXIT(compile_and_evict(), testing::ExitedWithCode(0), "");
  const auto offend = [] {
    ForbidWritableCode();
    _exit(mmap(nullptr, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED ? 1 : 0);
  };
  EXPECT_EXIT(offend(), testing::KilledBySignal(SIGSYS), "");
}

TEST(KernelCache, TheLeastRecentlyUsedGoesFirst) {
  const auto backend = MakeBackend({.max_cached_kernels = 2});
  for (int constant : {1, 2, 1, 3}) ASSERT_TRUE(RunsCorrectly(*backend, Adding(constant)));
  EXPECT_NE(backend->LoadIfCached(Adding(1).plan, true, nullptr), nullptr);
  EXPECT_EQ(backend->LoadIfCached(Adding(2).plan, true, nullptr), nullptr);
}

TEST(KernelCache, AKernelInUseOutlivesItsEviction) {
  const auto backend = MakeBackend({.max_cached_bytes = 1});
  const Job job = Adding(5);
  const auto executable = backend->Load(job.plan, nullptr).value();
  EXPECT_EQ(backend->stats().loaded_kernels, 0);
  const Tensor output = Tensor::Allocate(job.inputs[0].type());
  ASSERT_TRUE(backend->Run(*executable, job.inputs, {&output, 1}).ok());
  EXPECT_EQ(output.At(99), (job.inputs[0].At(99) + 5) & AllOnes(DType::kInt32));
}

class DiskCacheTest : public testing::Test {
 protected:
  void TearDown() override { fs::remove_all(folder_); }

  // The compiles that a new process would need.
  int64_t CompilesFor(const Job& job, const std::string& cpu = "") {
    const auto backend = MakeBackend({.cpu = cpu, .cache_dir = folder_});
    EXPECT_TRUE(RunsCorrectly(*backend, job));
    return backend->stats().compiles;
  }

  std::vector<fs::path> Entries() const {
    return {fs::directory_iterator(folder_), fs::directory_iterator()};
  }

  fs::path folder_ = fs::path(testing::TempDir()) / ("bitlathe-cache-" + std::to_string(getpid()));
};

TEST_F(DiskCacheTest, ARestartCompilesNothing) {
  EXPECT_EQ(CompilesFor(Adding(1)), 1);
  EXPECT_EQ(CompilesFor(Adding(1)), 0);
  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
}

#ifdef __x86_64__
TEST_F(DiskCacheTest, AnotherCpuMisses) {
  EXPECT_EQ(CompilesFor(Adding(1)), 1);
  EXPECT_EQ(CompilesFor(Adding(1), "x86-64"), 1);
}
#endif

TEST_F(DiskCacheTest, DamageIsAMissAndIsMended) {
  CompilesFor(Adding(1));
  const fs::path entry = Entries().at(0);
  std::fstream(entry).seekp(200).write("damage", 6);
  EXPECT_EQ(CompilesFor(Adding(1)), 1);
  fs::resize_file(entry, fs::file_size(entry) / 2);
  EXPECT_EQ(CompilesFor(Adding(1)), 1);
  EXPECT_EQ(CompilesFor(Adding(1)), 0);
}

TEST_F(DiskCacheTest, AnotherKernelsEntryIsAMiss) {
  CompilesFor(Adding(1));
  const fs::path first = Entries().at(0);
  CompilesFor(Adding(2));
  for (const fs::path& entry : Entries()) {
    if (entry != first) fs::copy_file(first, entry, fs::copy_options::overwrite_existing);
  }
  EXPECT_EQ(CompilesFor(Adding(2)), 1);
}

TEST_F(DiskCacheTest, StaysWithinItsLimit) {
  constexpr int64_t kLimit = 6000;
  const auto backend = MakeBackend({.cache_dir = folder_, .max_disk_bytes = kLimit});
  for (int i = 1; i <= 20; ++i) ASSERT_TRUE(RunsCorrectly(*backend, Adding(i)));
  uintmax_t bytes = 0;
  for (const fs::path& entry : Entries()) bytes += fs::file_size(entry);
  EXPECT_GT(bytes, 0);
  EXPECT_LE(bytes, kLimit);
}

TEST_F(DiskCacheTest, AFolderThatCannotBeWrittenCostsOnlySpeed) {
  const auto backend = MakeBackend({.cache_dir = folder_});
  fs::remove(folder_);
  EXPECT_TRUE(RunsCorrectly(*backend, Adding(1)));
  EXPECT_TRUE(RunsCorrectly(*MakeBackend({.cache_dir = "/dev/null/cache"}), Adding(1)));
}

TEST_F(DiskCacheTest, RefusesAFolderThatOthersCanWrite) {
  fs::create_directory(folder_);
  fs::permissions(folder_, fs::perms::all);
  EXPECT_THROW(MakeBackend({.cache_dir = folder_}), std::runtime_error);
}

}  // namespace
}  // namespace bitlathe
