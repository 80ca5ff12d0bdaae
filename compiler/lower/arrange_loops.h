// Puts a nest's loops in the order and form that suit memory and vectors.
#pragma once

#include "compiler/lower/nest.h"

namespace bitlathe {

// Sorts the loops by stride, reduced ones last, and joins those that are contiguous in every access.
void OrderLoops(ExprPool* exprs, Nest* nest);

// Writes out the innermost loop if it is a short group, such as the four pixels in five bytes.
bool UnrollGroup(ExprPool* exprs, Nest* nest);

// Picks the loop whose iterations become lanes. If the nest reads across that loop's grain, the
// loop that it reads along is written out or tiled, so that whole vectors can be loaded.
void ChooseVectorLoop(ExprPool* exprs, Nest* nest);

}  // namespace bitlathe
