// Shifts. A count that is out of range leaves only the fill.
#include "compiler/simplify/rules/rule.h"

namespace bitlathe::rules {

std::vector<Rule> ShiftRules() {
  // clang-format off
  return {
    {"shl-of-zero", 0 << x, 0},
    {"shr-of-zero", 0 >> x, 0},
    {"shl-by-zero", x << 0, x},
    {"shr-by-zero", x >> 0, x},

    {"shl-too-far", x << c, 0,                !InRange(c)},
    {"shr-too-far", x >> c, 0,                !InRange(c), Unsigned},
    {"shr-to-sign", x >> c, x >> (width - 1), !InRange(c), Signed},

    // Two counts that are in range cannot wrap when added. Their sum may be out of range.
    {"shl-shl", (x << c) << d, x << (c + d), InRange(c) && InRange(d)},
    {"shr-shr", (x >> c) >> d, x >> (c + d), InRange(c) && InRange(d)},

    // There and back is a mask, or nothing if no bit can be lost.
    {"shr-shl",       (x >> c) << c, x & (ones << c)},
    {"shl-shr",       (x << c) >> c, x & (ones >> c), Unsigned},
    {"shl-shr-exact", (x << c) >> c, x,               Low(x) >= (least >> c) && High(x) <= (greatest >> c) && InRange(c)},

    // A field is shifted down and then masked, however it was written.
    {"shr-of-mask",    (x & c) >> d, (x >> d) & (c >> d)},
    {"shr-hides-or",   (x | y) >> c, x >> c, (MaybeOnes(y) >> c) == 0},
    {"shl-hides-mask", (x & c) << d, x << d, (~c << d) == 0},
  };
  // clang-format on
}

}  // namespace bitlathe::rules
