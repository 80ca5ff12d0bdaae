// And, or, xor and not, on integers and bools.
#include "compiler/simplify/rules/rule.h"

namespace bitlathe::rules {
namespace {

Term ReverseBits(Term term) { return Apply(Op::kReverseBits, term); }
Term ByteSwap(Term term) { return Apply(Op::kByteSwap, term); }
bool OneByte(DType t, DType /*u*/, DType /*v*/) { return IsInteger(t) && ByteSize(t) == 1; }

}  // namespace

std::vector<Rule> BitwiseRules() {
  // clang-format off
  return {
    // Identities and annihilators.
    {"and-zero", x & 0,    0},
    {"and-ones", x & ones, x},
    {"or-zero",  x | 0,    x},
    {"or-ones",  x | ones, ones},
    {"xor-zero", x ^ 0,    x},
    {"xor-ones", x ^ ones, ~x},

    // A value with itself or its complement.
    {"and-self",       x & x,       x},
    {"or-self",        x | x,       x},
    {"xor-self",       x ^ x,       0},
    {"and-complement", x & ~x,      0},
    {"or-complement",  x | ~x,      ones},
    {"xor-complement", x ^ ~x,      ones},
    {"and-again",      (x & y) & x, x & y},
    {"or-again",       (x | y) | x, x | y},
    {"xor-again",      (x ^ y) ^ x, y},
    {"and-absorbs",    x & (x | y), x},
    {"or-absorbs",     x | (x & y), x},

    // Involutions.
    {"not-not",           ~~x,                         x},
    {"reverse-reverse",   ReverseBits(ReverseBits(x)), x},
    {"byteswap-byteswap", ByteSwap(ByteSwap(x)),       x},
    {"byteswap-one-byte", ByteSwap(x),                 x, OneByte},

    // Complements merge, or move outwards.
    {"and-of-nots", ~x & ~y,  ~(x | y)},
    {"or-of-nots",  ~x | ~y,  ~(x & y)},
    {"xor-of-nots", ~x ^ ~y,  x ^ y},
    {"xor-of-not",  ~x ^ c,   x ^ ~c},
    {"not-of-xor",  ~(x ^ c), x ^ ~c},

    // Masks merge.
    {"and-and",       (x & c) & d,       x & (c & d)},
    {"or-or",         (x | c) | d,       x | (c | d)},
    {"xor-xor",       (x ^ c) ^ d,       x ^ (c ^ d)},
    {"or-of-masks",   (x & c) | (x & d), x & (c | d)},
    {"xor-of-masks",  (x & c) ^ (x & d), x & (c ^ d)},
    {"or-fills-mask", (x & c) | d,       x | d, (c | d) == ones},

    // Known bits: an operand that can change nothing goes.
    {"and-known",      x & y,       x,     (MaybeOnes(x) & ~KnownOnes(y)) == 0},
    {"or-known",       x | y,       x,     (MaybeOnes(y) & ~KnownOnes(x)) == 0},
    {"mask-hides-or",  (x | y) & c, x & c, (MaybeOnes(y) & c) == 0},
    {"mask-hides-xor", (x ^ y) & c, x & c, (MaybeOnes(y) & c) == 0},

    // Constants move outwards along a chain, where they meet.
    {"gather-and", (a & c) & b, (a & b) & c},
    {"gather-or",  (a | c) | b, (a | b) | c},
    {"gather-xor", (a ^ c) ^ b, (a ^ b) ^ c},
  };
  // clang-format on
}

}  // namespace bitlathe::rules
