// Comparisons and selects. A NaN is unordered, so few of these hold for floats.
#include "compiler/simplify/rules/rule.h"

namespace bitlathe::rules {

std::vector<Rule> ComparisonRules() {
  // clang-format off
  return {
    {"eq-self", x == x, yes},
    {"ne-self", x != x, no},
    {"lt-self", x < x,  no},
    {"le-self", x <= x, yes},

    {"not-eq", !(x == y), x != y, AnyType},
    {"not-ne", !(x != y), x == y, AnyType},
    {"not-lt", !(x < y),  y <= x},
    {"not-le", !(x <= y), y < x},

    // Against a constant, a comparison is strict, or else an equality.
    {"le-constant", x <= c, x < c + 1, c != greatest},
    {"ge-constant", c <= x, c - 1 < x, c != least},
    {"above-zero",  0 < x,  x != 0,    Low(x) >= 0},
    {"below-one",   x < 1,  x == 0,    Low(x) >= 0},

    // What can be undone moves to the other side of an equality.
    {"eq-of-xor", (x ^ y) == 0, x == y},
    {"ne-of-xor", (x ^ y) != 0, x != y},
    {"eq-of-sub", x - y == 0,   x == y},
    {"ne-of-sub", x - y != 0,   x != y},
    {"eq-of-add", x + c == d,   x == d - c},
    {"ne-of-add", x + c != d,   x != d - c},

    // A select only moves data.
    {"select-true",     Select(yes, x, y),             x,               AnyType},
    {"select-false",    Select(no, x, y),              y,               AnyType},
    {"select-same",     Select(p, x, x),               x,               AnyType},
    {"select-not",      Select(!p, x, y),              Select(p, y, x), AnyType},
    {"select-in-true",  Select(p, Select(p, x, y), z), Select(p, x, z), AnyType},
    {"select-in-false", Select(p, x, Select(p, y, z)), Select(p, x, z), AnyType},

    // Selects that are something simpler.
    {"select-as-cast",   Select(p, 1, 0),      Cast(T, p)},
    {"select-as-not",    Select(p, no, yes),   !p},
    {"select-as-and",    Select(p, q, no),     p & q},
    {"select-as-or",     Select(p, yes, q),    p | q},
    {"select-lt-as-min", Select(x < y, x, y),  Min(x, y)},
    {"select-lt-as-max", Select(x < y, y, x),  Max(x, y)},
    {"select-le-as-min", Select(x <= y, x, y), Min(x, y)},
    {"select-le-as-max", Select(x <= y, y, x), Max(x, y)},
  };
  // clang-format on
}

}  // namespace bitlathe::rules
