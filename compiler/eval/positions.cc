#include "compiler/eval/positions.h"

#include <array>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/chunks.h"
#include "compiler/eval/element_loops.h"

namespace bitlathe {
namespace {

constexpr int kGroup = 8;

struct SetBits {
  std::array<int32_t, kGroup> positions{};
  int count = 0;
};

constexpr auto kSetBitsOfByte = [] {
  std::array<SetBits, 1 << kGroup> table;
  for (int byte = 0; byte < table.size(); ++byte) {
    for (int bit = 0; bit < kGroup; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte].positions[table[byte].count++] = bit;
    }
  }
  return table;
}();

// Bit i says whether byte i is not 0. The product moves each byte's top bit to its place in the top byte.
unsigned NonzeroBytes(uint64_t bytes) {
  constexpr uint64_t kLowBits = 0x7F7F'7F7F'7F7F'7F7F;
  const uint64_t top_bits = (((bytes & kLowBits) + kLowBits) | bytes) & ~kLowBits;
  return top_bits * 0x0002'0408'1020'4081 >> 56;
}

// Both return how many positions they have written. A branch on each element would often be mispredicted, so
// they write a whole group while there is room, and then advance by the number that count.
template <typename T>
int64_t PositionsOfMask(const Tensor& mask, std::byte* positions, int64_t length) {
  ChunkReader reader(mask);
  int64_t total = 0;
  ForEachChunk(mask.shape()[0], [&](int64_t done, int64_t count) {
    const std::byte* bools = reader.Next(count);
    std::byte* const to = positions;  // In registers, which the stores cannot alias.
    const int64_t room = length;
    int64_t written = total;
    int64_t i = 0;
    for (; i + kGroup <= count && written + kGroup <= room; i += kGroup) {
      const SetBits& set = kSetBitsOfByte[NonzeroBytes(LoadElement<uint64_t>(bools + i, 0))];
      std::array<T, kGroup> group;
      for (int j = 0; j < kGroup; ++j) group[j] = static_cast<T>(done + i) + set.positions[j];
      std::memcpy(to + written * sizeof(T), group.data(), sizeof group);
      written += set.count;
    }
    for (; i < count && written < room; ++i) {
      if (LoadElement<Bool>(bools, i)) StoreElement<T>(to, written++, done + i);
    }
    total = written;
  });
  return total;
}

template <typename T>
int64_t PositionsOfCounts(const Tensor& counts, std::byte* positions, int64_t length) {
  constexpr int64_t kLongRun = 1 << 16;
  IntegerReader reader(counts);
  int64_t written = 0;
  for (int64_t done = 0, end = counts.shape()[0]; done < end; done += kChunk) {
    for (int64_t index = done; const int64_t count : reader.Next(std::min(kChunk, end - done))) {
      const int64_t times = std::clamp<int64_t>(count, 0, length - written);
      if (times <= kGroup && written + kGroup <= length) {
        for (int j = 0; j < kGroup; ++j) StoreElement<T>(positions, written + j, index);
      } else {
        if (times >= kLongRun) Checkpoint();
        for (int64_t j = 0; j < times; ++j) StoreElement<T>(positions, written + j, index);
      }
      written += times;
      ++index;
    }
  }
  return written;
}

template <typename T>
void Fill(const Tensor& counts, const Tensor& positions) {
  const int64_t length = positions.shape()[0];
  const auto find = counts.dtype() == DType::kBool ? PositionsOfMask<T> : PositionsOfCounts<T>;
  const int64_t written = find(counts, positions.data(), length);
  std::memset(positions.data() + written * sizeof(T), 0, (length - written) * sizeof(T));
}

}  // namespace

void RepeatPositions(const Tensor& counts, const Tensor& positions) {
  (positions.dtype() == DType::kInt32 ? Fill<int32_t> : Fill<int64_t>)(counts, positions);
}

}  // namespace bitlathe
