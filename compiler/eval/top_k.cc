#include "compiler/eval/top_k.h"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <vector>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/element_loops.h"
#include "compiler/ir/op.h"

namespace bitlathe {
namespace {

constexpr int64_t kBlock = 32;
constexpr int64_t kElementsOfAPiece = 1 << 16;
// Each thread has scratch of its own, which the limits on memory do not count.
constexpr int64_t kLargestSharedK = 1 << 14;

// A key above its position, in one number. The best sort first.
template <typename Candidate>
constexpr int kPositionBits = 4 * sizeof(Candidate);

void Sort(std::vector<uint64_t>& candidates, const hwy::Sorter& sorter) {
  sorter(candidates.data(), candidates.size(), hwy::SortAscending());
}

void Sort(std::vector<unsigned __int128>& candidates, const hwy::Sorter& sorter) {
  sorter(reinterpret_cast<hwy::uint128_t*>(candidates.data()), candidates.size(), hwy::SortAscending());
}

// Keeps up to 2k candidates and then drops the worse half, so the time is linear in the row, and
// when k is small nearly every block costs a few vector comparisons with the worst that was kept.
template <typename U, typename Candidate, typename KeyOf>
void SelectRow(const std::byte* data, int64_t length, std::byte* positions, int64_t k, KeyOf key_of,
               std::vector<Candidate>& best, const hwy::Sorter& sorter) {
  const int64_t capacity = std::max<int64_t>(2 * k, kBlock);
  const auto key_at = [&](int64_t i) -> U { return key_of(LoadElement<U>(data, i)); };
  const auto add = [&](int64_t i, U key) {
    best.push_back(Candidate{key} << kPositionBits<Candidate> | static_cast<Candidate>(i));
  };
  const auto keep_k = [&] {
    std::nth_element(best.begin(), best.begin() + k - 1, best.end());
    best.resize(k);
    return static_cast<U>(best.back() >> kPositionBits<Candidate>);
  };
  best.clear();
  best.reserve(std::min(capacity, length));
  for (int64_t i = 0; i < k; ++i) add(i, key_at(i));
  U worst = k < length ? keep_k() : 0;
  for (int64_t first = k; first < length; first += kBlock) {
    U has_better = first + kBlock > length ? 1 : 0;
    if (has_better == 0) {
      for (int64_t i = 0; i < kBlock; ++i) has_better |= key_at(first + i) < worst ? 1 : 0;
    }
    for (int64_t i = first; has_better != 0 && i < std::min(first + kBlock, length); ++i) {
      if (const U key = key_at(i); key < worst) add(i, key);
      if (best.size() == capacity) worst = keep_k();
    }
  }
  if (best.size() > k) keep_k();
  Sort(best, sorter);
  constexpr Candidate kPositionMask = (Candidate{1} << kPositionBits<Candidate>)-1;
  for (int64_t i = 0; i < k; ++i)
    StoreElement<int64_t>(positions, i, static_cast<int64_t>(best[i] & kPositionMask));
}

template <typename U, typename KeyOf>
void SelectRows(const Tensor& values, const Tensor& positions, Helpers& helpers, KeyOf key_of) {
  const int64_t length = values.shape().back();
  const int64_t k = positions.shape().back();
  const int64_t rows = positions.type().element_count() / k;
  const auto select = [&]<typename Candidate>(int64_t first, int64_t end, std::vector<Candidate> best) {
    const hwy::Sorter sorter;
    for (int64_t row = first; row < end; ++row)
      SelectRow<U>(values.data() + row * length * sizeof(U), length,
                   positions.data() + row * k * sizeof(int64_t), k, key_of, best, sorter);
  };
  const int64_t rows_of_a_piece = 1 + kElementsOfAPiece / length;
  const int64_t pieces = k <= kLargestSharedK ? 4 * helpers.threads() : 1;
  for (int64_t done = 0; done < rows; done += pieces * rows_of_a_piece) {
    Checkpoint();
    helpers.ForEach(std::min(pieces, (rows - done - 1) / rows_of_a_piece + 1), [&](int64_t piece) {
      const int64_t first = done + piece * rows_of_a_piece;
      const int64_t end = std::min(rows, first + rows_of_a_piece);
      if (sizeof(U) <= sizeof(uint32_t) && length <= UINT32_MAX)
        return select(first, end, std::vector<uint64_t>());
      select(first, end, std::vector<unsigned __int128>());
    });
  }
}

// Maps each element to an unsigned key that is least for the best.
template <typename U>
void SelectByKey(const Tensor& values, bool largest, const Tensor& positions, Helpers& helpers) {
  const DType type = values.dtype();
  const auto sign = static_cast<U>(SignBit(type));
  const U reverse = largest ? ~U{0} : 0;
  if (IsFloat(type)) {
    const auto infinity = static_cast<U>(ReductionStart(Op::kMin, type));
    SelectRows<U>(values, positions, helpers, [=](U bits) -> U {
      const U magnitude = bits & ~sign;
      if (magnitude > infinity) return ~reverse;
      return ((bits & sign) != 0 ? sign - magnitude : sign + magnitude) ^ reverse;
    });
  } else {
    const U flip = IsSigned(type) ? reverse ^ sign : reverse;
    const auto limit = static_cast<U>(AllOnes(type));  // Makes a true bool 1.
    SelectRows<U>(values, positions, helpers,
                  [=](U bits) -> U { return (sizeof(U) == 1 ? std::min(bits, limit) : bits) ^ flip; });
  }
}

}  // namespace

double TopKScratchBytes(int64_t k) { return 2 * static_cast<double>(k) * sizeof(__int128); }

void TopKPositions(const Tensor& values, bool largest, const Tensor& positions, Helpers& helpers) {
  if (positions.type().element_count() == 0) return;
  switch (ByteSize(values.dtype())) {
    case 1: SelectByKey<uint8_t>(values, largest, positions, helpers); break;
    case 2: SelectByKey<uint16_t>(values, largest, positions, helpers); break;
    case 4: SelectByKey<uint32_t>(values, largest, positions, helpers); break;
    default: SelectByKey<uint64_t>(values, largest, positions, helpers);
  }
}

}  // namespace bitlathe
