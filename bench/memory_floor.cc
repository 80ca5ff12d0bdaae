// The time that all cores need only to read R bytes and write W bytes: the floor under any kernel.
// Prints the better median, in seconds, of ordinary and streaming stores.
#include <sys/mman.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

using Vector = long long __attribute__((vector_size(32)));

Vector* Allocate(size_t bytes) {
  void* memory = mmap(nullptr, bytes + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  madvise(memory, bytes, MADV_HUGEPAGE);
  // Some processors move lines of zeros, or of one value, twice as fast as real data.
  std::generate_n(static_cast<uint64_t*>(memory), bytes / sizeof(uint64_t), std::mt19937_64());
  return static_cast<Vector*>(memory);
}

struct Traffic {
  const Vector* in;
  size_t reads;
  Vector* out;
  size_t writes;
};

template <bool kStreaming>
void Store(Vector* to, const Vector& value) {
#ifdef __AVX2__
  if (kStreaming) return _mm256_stream_si256(to, value);
#endif
  *to = value;
}

// One thread's share. It alternates short runs of reads and writes, as a kernel does.
template <bool kStreaming>
void Move(Traffic traffic, size_t share, size_t shares) {
  const auto [in, reads, out, writes] = traffic;
  const auto even = [](size_t count) { return count & ~size_t{1}; };
  const size_t steps = (reads + writes) / 64 + 1;
  const size_t read_run = even(reads / steps + 2), write_run = even(writes / steps + 2);
  const size_t read_end = reads * (share + 1) / shares, write_end = writes * (share + 1) / shares;
  size_t r = even(reads * share / shares), w = even(writes * share / shares);
  Vector value = {};
  while (r < read_end || w < write_end) {
    for (const size_t stop = std::min(r + read_run, read_end); r < stop; r += 2) value ^= in[r] ^ in[r + 1];
    for (const size_t stop = std::min(w + write_run, write_end); w < stop; w += 2) {
      Store<kStreaming>(out + w, value);
      Store<kStreaming>(out + w + 1, value);
    }
  }
#ifdef __AVX2__
  _mm_sfence();
#endif
  [[maybe_unused]] const volatile long long keeps_the_reads = value[0] ^ value[1] ^ value[2] ^ value[3];
}

template <bool kStreaming>
double MedianSeconds(const Traffic& traffic, int threads, double budget) {
  std::vector<double> times;
  double total = 0;
  while (times.size() < 7 || total < budget) {
    const auto start = std::chrono::steady_clock::now();
#pragma omp parallel for schedule(static) num_threads(threads)
    for (int thread = 0; thread < threads; ++thread) Move<kStreaming>(traffic, thread, threads);
    times.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    total += times.back();
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: memory_floor READ_BYTES WRITTEN_BYTES THREADS SECONDS");
  const size_t read = std::stoull(argv[1]), written = std::stoull(argv[2]);
  const int threads = std::stoi(argv[3]);
  const double budget = std::stod(argv[4]) / 2;
  const Traffic traffic{Allocate(read), read / sizeof(Vector), Allocate(written), written / sizeof(Vector)};
  std::printf("%.9f\n", std::min(MedianSeconds<false>(traffic, threads, budget),
                                 MedianSeconds<true>(traffic, threads, budget)));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
