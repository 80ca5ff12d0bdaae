#include "compiler/eval/top_k.h"

#include <hwy/contrib/sort/vqsort.h>

#include <atomic>
#include <memory>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/order_keys.h"
#include "compiler/eval/row_selector.h"

namespace bitlathe {
namespace {

constexpr int64_t kElementsOfAPiece = 1 << 16;
// Each thread has scratch of its own, which the limits on memory do not count.
constexpr int64_t kLargestSharedK = 1 << 14;
// From this share of a row, sorting all its bare keys beats choosing among keys with positions.
constexpr int64_t kLeastSortedShare = 4;

// A key above its position, in one number that Highway can sort.
template <typename Word>
struct Packed {
  using Sorted = std::conditional_t<sizeof(Word) == sizeof(uint64_t), uint64_t, hwy::uint128_t>;
  static constexpr int kPositionBits = 4 * sizeof(Word);

  Packed(Bits key, int64_t position, Bits /*element*/)
      : word(Word{key} << kPositionBits | static_cast<Word>(position)) {}

  Bits key() const { return static_cast<Bits>(word >> kPositionBits); }
  int64_t position() const { return static_cast<int64_t>(word << kPositionBits >> kPositionBits); }
  bool operator<(const Packed& other) const { return word < other.word; }

  Word word;
};

void ShareRows(const TopKTask& task, Helpers& helpers, absl::FunctionRef<void(int64_t, int64_t)> do_rows) {
  const int64_t rows_of_a_piece = 1 + kElementsOfAPiece / task.length;
  const int64_t pieces = task.k <= kLargestSharedK ? 4 * helpers.threads() : 1;
  for (int64_t done = 0; done < task.rows; done += pieces * rows_of_a_piece) {
    Checkpoint();
    helpers.ForEach(std::min(pieces, (task.rows - done - 1) / rows_of_a_piece + 1), [&](int64_t piece) {
      const int64_t first = done + piece * rows_of_a_piece;
      do_rows(first, std::min(task.rows, first + rows_of_a_piece));
    });
  }
}

template <typename Candidate, typename Keys>
void SelectRows(const TopKTask& task, const std::byte* source, Keys keys, Helpers& helpers) {
  using U = Keys::Key;
  ShareRows(task, helpers, [&](int64_t first, int64_t end) {
    const hwy::Sorter sorter;
    RowSelector<Keys, Candidate> selector(keys, task.k);
    for (int64_t row = first; row < end; ++row) {
      const std::byte* elements = source + row * task.length * sizeof(U);
      selector.StartAgain();
      selector.Offer(elements, 0, task.length);
      std::vector<Candidate>& best = selector.Best();
      sorter(reinterpret_cast<Candidate::Sorted*>(best.data()), best.size(), hwy::SortAscending());
      for (int64_t i = 0; task.positions != nullptr && i < task.k; ++i)
        StoreElement<int64_t>(task.positions, row * task.k + i, best[i].position());
      for (int64_t i = 0; task.elements != nullptr && i < task.k; ++i)
        StoreElement<U>(task.elements, row * task.k + i, LoadElement<U>(elements, best[i].position()));
    }
  });
}

// It fails if a key does not tell its element's bits, as with -0 and NaN. Those must keep their order.
template <typename Keys>
bool TrySortingKeys(const TopKTask& task, const std::byte* source, Keys keys, Helpers& helpers) {
  using U = Keys::Key;
  using Sorted = std::conditional_t<sizeof(U) == 1, uint16_t, U>;  // Highway sorts no bytes.
  std::atomic<bool> has_failed = false;
  ShareRows(task, helpers, [&](int64_t first, int64_t end) {
    const hwy::Sorter sorter;
    const auto [map, length, k, elements] = std::tuple(keys, task.length, task.k, task.elements);
    const auto memory = std::make_unique_for_overwrite<Sorted[]>(length);
    Sorted* const sorted = memory.get();
    for (int64_t row = first; row < end && !has_failed; ++row) {
      const std::byte* from = source + row * length * sizeof(U);
      U lost_bits = 0;
      for (int64_t i = 0; i < length; ++i) {
        const U bits = LoadElement<U>(from, i);
        sorted[i] = map.KeyOf(bits);
        lost_bits |= map.ElementOf(map.KeyOf(bits)) ^ bits;
      }
      if (lost_bits != 0) return has_failed.store(true);
      sorter(sorted, length, hwy::SortAscending());
      for (int64_t i = 0; i < k; ++i) StoreElement<U>(elements, row * k + i, map.ElementOf(sorted[i]));
    }
  });
  return !has_failed;
}

}  // namespace

TopKTask TopKTask::Of(const TensorType& source, int64_t k, bool largest) {
  const int64_t length = source.shape.back();
  return {source.dtype, source.element_count() / length, length, k, largest};
}

double TopKScratchBytes(int64_t k) { return 2 * static_cast<double>(k) * sizeof(__int128); }

void FindTopK(const TopKTask& task, const std::byte* source, Helpers& helpers) {
  WithKeys(task.dtype, task.largest, [&]<typename Keys>(Keys keys) {
    const bool suits_bare_keys = task.positions == nullptr && task.k * kLeastSortedShare >= task.length;
    if (suits_bare_keys && TrySortingKeys(task, source, keys, helpers)) return;
    if constexpr (sizeof(typename Keys::Key) <= sizeof(uint32_t)) {
      if (task.length <= UINT32_MAX) return SelectRows<Packed<uint64_t>>(task, source, keys, helpers);
    }
    SelectRows<Packed<unsigned __int128>>(task, source, keys, helpers);
  });
}

}  // namespace bitlathe
