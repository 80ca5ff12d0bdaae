#include "compiler/eval/histogram.h"

#include <algorithm>
#include <vector>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/element_loops.h"

namespace bitlathe {
namespace {

constexpr int64_t kMostBins = 1 << 16;
constexpr int64_t kShortestPiece = 1 << 16;
constexpr int64_t kLongestPiece = 1 << 22;
// Neighbours are often equal, so they count in separate tables, and do not wait for one another's stores.
constexpr int kTables = 4;
constexpr int64_t kMostBinsOfSeveralTables = 1 << 12;

// Each table has one more bin, for the indices that are out of range.
template <typename U, bool kClamps>
void Count(const std::byte* indices, int64_t count, uint64_t bins, int64_t table_pitch, uint32_t* counts) {
  const auto add = [&](int64_t table, uint64_t index) {
    ++counts[table * table_pitch + (kClamps ? std::min(index, bins) : index)];
  };
  int64_t i = 0;
  for (; i + 2 * int64_t{kTables} <= count; i += 2 * int64_t{kTables}) {
    std::array<U, size_t{2} * kTables> group;
    std::memcpy(group.data(), indices + i * sizeof(U), sizeof group);
#pragma GCC unroll 8
    for (int j = 0; j < group.size(); ++j) add(j % kTables, group[j]);
  }
  for (; i < count; ++i) add(0, LoadElement<U>(indices, i));
}

auto CounterFor(int size, int64_t bins) {
  if (size == 1) return bins == 1 << 8 ? Count<uint8_t, false> : Count<uint8_t, true>;
  return size == 2 ? Count<uint16_t, true> : size == 4 ? Count<uint32_t, true> : Count<uint64_t, true>;
}

}  // namespace

bool TryCounting(const Tensor& indices, Bits addend, const Tensor& totals, Helpers& helpers) {
  const DType type = indices.dtype();
  const int64_t count = indices.shape()[0];
  const Bits greatest = IsSigned(type) ? SignBit(type) - 1 : AllOnes(type);
  const auto bins = static_cast<int64_t>(std::min<Bits>(totals.shape()[0] - 1, greatest) + 1);
  if (!indices.IsRowMajor() || bins > kMostBins || count < 2 * int64_t{kTables} * bins) return false;

  const int64_t tables = bins <= kMostBinsOfSeveralTables ? kTables : 1;
  // The padding keeps one bin of different tables out of one cache set.
  const int64_t pitch = bins + 16;
  const int64_t pieces =
      std::clamp<int64_t>(count / std::max(kShortestPiece, 8 * bins), 1, helpers.threads());
  const int64_t length = std::min(kLongestPiece, (count + pieces - 1) / pieces);
  const auto counter = CounterFor(ByteSize(type), bins);
  std::vector<uint32_t> counts;
  for (int64_t done = 0; done < count; done += pieces * length) {
    Checkpoint();
    counts.assign(pieces * tables * pitch, 0);
    helpers.ForEach(pieces, [&](int64_t piece) {
      const int64_t first = std::min(count, done + piece * length);
      counter(indices.data() + first * ByteSize(type), std::min(length, count - first), bins,
              tables > 1 ? pitch : 0, &counts[piece * tables * pitch]);
    });
    for (int64_t bin = 0; bin < bins; ++bin) {
      Bits sum = 0;
      for (int64_t table = 0; table < pieces * tables; ++table) sum += counts[table * pitch + bin];
      if (sum != 0) totals.Set(bin, (totals.At(bin) + sum * addend) & AllOnes(totals.dtype()));
    }
  }
  return true;
}

}  // namespace bitlathe
