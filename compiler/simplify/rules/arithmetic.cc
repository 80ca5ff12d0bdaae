// Integer arithmetic, which wraps and so is a ring. Of floats, only the sign bit is ever rewritten.
#include "compiler/simplify/rules/rule.h"

namespace bitlathe::rules {
namespace {

bool SignedOrFloat(DType t, DType /*u*/, DType /*v*/) { return IsSigned(t) || IsFloat(t); }

}  // namespace

std::vector<Rule> ArithmeticRules() {
  // clang-format off
  return {
    // Identities.
    {"add-zero",      x + 0,    x},
    {"sub-zero",      x - 0,    x},
    {"zero-sub",      0 - x,    -x},
    {"sub-self",      x - x,    0},
    {"mul-zero",      x * 0,    0},
    {"mul-one",       x * 1,    x},
    {"mul-minus-one", x * ones, -x},
    {"div-zero",      x / 0,    0},
    {"div-one",       x / 1,    x},
    {"mod-zero",      x % 0,    0},

    // Signs.
    {"neg-neg",   -(-x),       x,      AnyType},
    {"abs-abs",   Abs(Abs(x)), Abs(x), AnyType},
    {"abs-neg",   Abs(-x),     Abs(x), SignedOrFloat},
    {"abs-known", Abs(x),      x,      Low(x) >= 0},
    {"add-neg",   x + -y,      x - y},
    {"sub-neg",   x - -y,      x + y},
    {"neg-sub",   -(x - y),    y - x},

    // Terms cancel.
    {"add-sub", (x + y) - y, x},
    {"sub-add", (x - y) + y, x},
    {"sub-sum", x - (x + y), -y},
    {"sub-sub", x - (x - y), y},

    // Constants merge.
    {"sub-constant", x - c,        x + -c},
    {"add-add",      (x + c) + d,  x + (c + d)},
    {"add-to-sub",   (c - x) + d,  (c + d) - x},
    {"sub-of-add",   c - (x + d),  (c - d) - x},
    {"sub-of-sub",   c - (d - x),  x + (c - d)},
    {"mul-mul",      (x * c) * d,  x * (c * d)},
    {"mul-of-shl",   (x << c) * d, x * (d << c)},
    {"shl-of-mul",   (x * c) << d, x * (c << d)},

    // Constants move outwards along a chain, where they meet.
    {"gather-add",        (a + c) + b, (a + b) + c},
    {"gather-minuend",    (a + c) - b, (a - b) + c},
    {"gather-subtrahend", a - (b + c), (a - b) + -c},
    {"gather-mul",        (a * c) * b, (a * b) * c},

    // Bit operations in disguise. Division rounds down, as a shift does, so the sign of x is no matter.
    {"mul-power-of-two",  x * c, x << Log2(c), HasOneBit(c)},
    {"div-power-of-two",  x / c, x >> Log2(c), HasOneBit(c) && c > 0},
    {"mod-power-of-two",  x % c, x & (c - 1),  HasOneBit(c) && c > 0},
    {"add-without-carry", a + b, a | b,        (MaybeOnes(a) & MaybeOnes(b)) == 0},

    // Order.
    {"mod-known", x % y,             x, Low(x) >= 0 && High(x) < Low(y)},
    {"min-self",  Min(x, x),         x},
    {"max-self",  Max(x, x),         x},
    {"min-known", Min(x, y),         x, High(x) <= Low(y)},
    {"max-known", Max(x, y),         x, Low(x) >= High(y)},
    {"min-min",   Min(Min(x, c), d), Min(x, Min(c, d))},
    {"max-max",   Max(Max(x, c), d), Max(x, Max(c, d))},
  };
  // clang-format on
}

}  // namespace bitlathe::rules
