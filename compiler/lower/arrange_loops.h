// Puts a nest's loops in the order and form that suit memory and vectors.
#pragma once

#include "compiler/lower/nest.h"

namespace bitlathe {

// Sorts the loops by stride, reduced ones last, and coalesces those that are contiguous in every access.
//
//   before   for i < 70, j < 100: out[100*i + j] = ~x[100*i + j]
//   after    for i < 7000: out[i] = ~x[i]
void OrderLoops(ExprPool* exprs, Nest* nest);

// Unrolls the innermost loop if it is a short group, such as the four pixels in five bytes.
//
//   before   for i < 100, k < 2: out[2*i + k] = x[3*i + k]
//   after    for i < 100: out[2*i] = x[3*i]; out[2*i + 1] = x[3*i + 1]
bool UnrollGroup(ExprPool* exprs, Nest* nest);

// Picks the loop whose iterations become lanes. If the nest transposes, the loop along which its loads
// are contiguous is unrolled if short and tiled if long, so that whole vectors can be loaded. A stencil's
// rows are unrolled and jammed.
//
//   before   for i < 2, j < 100: out[100*i + j] = x[2*j + i]
//   after    for j < 100 (vector): out[j] = x[2*j]; out[100 + j] = x[2*j + 1]
void ChooseVectorLoop(ExprPool* exprs, Nest* nest);

// A transposition reads a little of each row. The cache lines of this many rows stay in the first
// level until the next tile reads on.
inline constexpr int64_t kTransposedRows = 256;

}  // namespace bitlathe
