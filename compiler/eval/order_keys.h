// Maps elements to unsigned keys that are least for the best. Elements that compare equal have one key.
#pragma once

#include <algorithm>

#include "compiler/ir/op.h"

namespace bitlathe {

template <typename U>
struct IntegerKeys {
  using Key = U;

  U flip;
  U limit;  // Makes a true bool 1.

  U KeyOf(U bits) const { return (sizeof(U) == 1 ? std::min(bits, limit) : bits) ^ flip; }
  U ElementOf(U key) const { return key ^ flip; }
};

template <typename U>
struct FloatKeys {
  using Key = U;
  static constexpr U kSign = U{1} << (8 * sizeof(U) - 1);

  U reverse;
  U infinity;

  U KeyOf(U bits) const {
    const U magnitude = bits & ~kSign;
    if (magnitude > infinity) return ~reverse;
    return ((bits & kSign) != 0 ? kSign - magnitude : kSign + magnitude) ^ reverse;
  }
  U ElementOf(U key) const {
    key ^= reverse;
    return key >= kSign ? key - kSign : kSign | (kSign - key);
  }
};

template <typename U, typename Use>
void WithKeysOfSize(DType type, bool largest, Use use) {
  const U reverse = largest ? ~U{0} : 0;
  if constexpr (sizeof(U) > 1) {
    if (IsFloat(type)) return use(FloatKeys<U>{reverse, static_cast<U>(ReductionStart(Op::kMin, type))});
  }
  const U flip = IsSigned(type) ? reverse ^ SignBit(type) : reverse;
  use(IntegerKeys<U>{flip, static_cast<U>(AllOnes(type))});
}

template <typename Use>
void WithKeys(DType type, bool largest, Use use) {
  switch (ByteSize(type)) {
    case 1: return WithKeysOfSize<uint8_t>(type, largest, use);
    case 2: return WithKeysOfSize<uint16_t>(type, largest, use);
    case 4: return WithKeysOfSize<uint32_t>(type, largest, use);
    default: return WithKeysOfSize<uint64_t>(type, largest, use);
  }
}

}  // namespace bitlathe
