#include "compiler/eval/top_k_of_strips.h"

#include <atomic>
#include <bit>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/order_keys.h"
#include "compiler/eval/row_selector.h"

namespace bitlathe {
namespace {

constexpr int64_t kStripBytes = 128 << 10;
constexpr int64_t kNarrowestStrip = 256;
// What a strip is computed from is read again for each row, so it must stay in the cache too.
constexpr int64_t kWidestStrip = 2048;
constexpr int64_t kLeastSourceBytes = 1 << 20;
// A row must have this many strips, and this many elements for each that is kept.
constexpr int64_t kLeastShares = 16;
constexpr int64_t kScratchBytesOfAllThreads = 64 << 20;
// A thread does about this much between checkpoints.
constexpr int64_t kBytesOfARound = 2 << 20;

// Its strip will be gone, so it holds the element too.
struct Candidate {
  Candidate(Bits key, int64_t position, Bits element) : order(key, position), element(element) {}

  Bits key() const { return order.first; }
  bool operator<(const Candidate& other) const { return order < other.order; }

  std::pair<Bits, int64_t> order;
  Bits element;
};

template <typename Keys>
void Select(const TopKTask& task, std::span<std::byte* const> memory, ComputeStrip compute, Keys keys,
            Helpers& helpers) {
  using U = Keys::Key;
  const int64_t width = Strips::For(task).value().width;
  const int64_t strips = task.length / width;
  const int64_t threads = std::ssize(memory);
  const int64_t strips_of_a_round = 1 + kBytesOfARound / (task.rows * width * ByteSize(task.dtype));
  std::vector selectors(threads, std::vector(task.rows, RowSelector<Keys, Candidate>(keys, task.k)));
  for (int64_t done = 0; done < strips; done += threads * strips_of_a_round) {
    Checkpoint();
    const int64_t end = std::min(strips, done + threads * strips_of_a_round);
    std::atomic<int64_t> next = done;
    helpers.ForEach(threads, [&](int64_t thread) {
      for (int64_t strip = next++; strip < end; strip = next++) {
        const int64_t first = strip * width;
        const int64_t count = strip + 1 == strips ? task.length - first : width;
        compute(first, count, memory[thread]);
        for (int64_t row = 0; row < task.rows; ++row)
          selectors[thread][row].Offer(memory[thread] + row * count * sizeof(U), first, count);
      }
    });
  }
  for (int64_t row = 0; row < task.rows; ++row) {
    Checkpoint();
    for (int64_t thread = 1; thread < threads; ++thread) selectors[0][row].Absorb(selectors[thread][row]);
    std::vector<Candidate>& best = selectors[0][row].Best();
    std::sort(best.begin(), best.end());
    for (int64_t at = row * task.k; const Candidate& candidate : best) {
      if (task.positions != nullptr) StoreElement<int64_t>(task.positions, at, candidate.order.second);
      if (task.elements != nullptr) StoreElement<U>(task.elements, at, candidate.element);
      ++at;
    }
  }
}

}  // namespace

std::optional<Strips> Strips::For(const TopKTask& task) {
  const int64_t column_bytes = task.rows * ByteSize(task.dtype);
  const int64_t width = std::clamp<int64_t>(std::bit_floor<uint64_t>(kStripBytes / column_bytes),
                                            kNarrowestStrip, kWidestStrip);
  const int64_t source_bytes = column_bytes * task.length;
  if (source_bytes < kLeastSourceBytes || task.length / kLeastShares < std::max(width, task.k))
    return std::nullopt;
  const int64_t bytes = column_bytes * (width + task.length % width);
  const int64_t candidates = std::max<int64_t>(4 * task.k, 64);  // With room for those that are absorbed.
  const double of_a_thread =
      static_cast<double>(bytes) + static_cast<double>(task.rows) * candidates * sizeof(Candidate);
  if (2 * of_a_thread > static_cast<double>(source_bytes)) return std::nullopt;
  const auto each = static_cast<int64_t>(of_a_thread);
  const int64_t threads = std::max<int64_t>(2, std::min(source_bytes, kScratchBytesOfAllThreads) / each);
  return Strips{width, bytes, threads, threads * each};
}

void FindTopKOfStrips(const TopKTask& task, std::span<std::byte* const> memory, ComputeStrip compute,
                      Helpers& helpers) {
  WithKeys(task.dtype, task.largest, [&](auto keys) { Select(task, memory, compute, keys, helpers); });
}

}  // namespace bitlathe
