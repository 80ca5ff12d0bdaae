#include "compiler/eval/top_k.h"

#include <algorithm>
#include <compare>
#include <vector>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/element_loops.h"
#include "compiler/ir/op.h"

namespace bitlathe {
namespace {

// The best candidates sort first.
struct Candidate {
  Bits key;
  int64_t position;
  auto operator<=>(const Candidate&) const = default;
};

// Keeps up to 2k candidates and then drops the worse half, so the time is linear in the row, and
// when k is small nearly every element costs one comparison with the worst that was kept.
template <typename U, typename KeyOf>
void SelectRows(const Tensor& values, const Tensor& positions, KeyOf key_of) {
  const int64_t length = values.shape().back();
  const int64_t k = positions.shape().back();
  const int64_t rows = positions.type().element_count() / k;
  const int64_t capacity = std::max<int64_t>(2 * k, 32);
  const int64_t rows_between_checkpoints = 1 + (1 << 16) / length;
  std::vector<Candidate> best;
  best.reserve(std::min(capacity, length));
  const auto keep_k = [&] {
    std::nth_element(best.begin(), best.begin() + k - 1, best.end());
    best.resize(k);
    return static_cast<U>(best.back().key);
  };
  for (int64_t row = 0; row < rows; ++row) {
    if (row % rows_between_checkpoints == 0) Checkpoint();
    const std::byte* data = values.data() + row * length * sizeof(U);
    best.clear();
    for (int64_t i = 0; i < k; ++i) best.push_back({key_of(LoadElement<U>(data, i)), i});
    U worst = keep_k();
    for (int64_t i = k; i < length; ++i) {
      const U key = key_of(LoadElement<U>(data, i));
      if (key >= worst) [[likely]]
        continue;
      best.push_back({key, i});
      if (best.size() == capacity) worst = keep_k();
    }
    keep_k();
    std::sort(best.begin(), best.end());
    for (int64_t i = 0; i < k; ++i) StoreElement<int64_t>(positions.data(), row * k + i, best[i].position);
  }
}

// Maps each element to an unsigned key that is least for the best.
template <typename U>
void SelectByKey(const Tensor& values, bool largest, const Tensor& positions) {
  const DType type = values.dtype();
  const auto sign = static_cast<U>(SignBit(type));
  const U reverse = largest ? ~U{0} : 0;
  if (IsFloat(type)) {
    const auto infinity = static_cast<U>(ReductionStart(Op::kMin, type));
    SelectRows<U>(values, positions, [=](U bits) -> U {
      const U magnitude = bits & ~sign;
      if (magnitude > infinity) return ~reverse;
      return ((bits & sign) != 0 ? sign - magnitude : sign + magnitude) ^ reverse;
    });
  } else {
    const U flip = IsSigned(type) ? reverse ^ sign : reverse;
    const auto limit = static_cast<U>(AllOnes(type));  // Makes a true bool 1.
    SelectRows<U>(values, positions, [=](U bits) -> U { return std::min(bits, limit) ^ flip; });
  }
}

}  // namespace

double TopKScratchBytes(int64_t k) { return 2 * static_cast<double>(k) * sizeof(Candidate); }

void TopKPositions(const Tensor& values, bool largest, const Tensor& positions) {
  if (positions.type().element_count() == 0) return;
  switch (ByteSize(values.dtype())) {
    case 1: SelectByKey<uint8_t>(values, largest, positions); break;
    case 2: SelectByKey<uint16_t>(values, largest, positions); break;
    case 4: SelectByKey<uint32_t>(values, largest, positions); break;
    default: SelectByKey<uint64_t>(values, largest, positions);
  }
}

}  // namespace bitlathe
