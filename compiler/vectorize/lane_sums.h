// Combines lanes with each other, for reductions and scans along the vector loop.
//
//   function       before         after
//   CombineLanes   {a, b, c, d}   {(a + c) + (b + d)}
//   WideningSum    {a, b, c, d}   {a + b, c + d}, in lanes of twice the width
//   CombineGroups  {a, b, c, d}   {a + b, c + d}
//   ScanLanes      {a, b, c, d}   {a, a + b, a + b + c, a + b + c + d}
#pragma once

#include <vector>

#include "compiler/vectorize/vector_builder.h"

namespace bitlathe {

// Lane by lane, as a tree.
InstId CombineVectors(VectorBuilder& builder, Op combine, std::vector<InstId> vectors);

// All lanes into one.
InstId CombineLanes(VectorBuilder& builder, Op combine, InstId vector);

// One lane for each of `groups` equal runs of adjacent lanes, in vectors of one size. Both counts are powers
// of two.
InstId CombineGroups(VectorBuilder& builder, Op combine, std::span<const InstId> vectors, int groups);

// Inst::Kind::kPairProducts.
InstId SumOfPairProducts(VectorBuilder& builder, InstId a, InstId b);

// One vector, of elements with at least `bytes` bytes, whose lanes add up to the sum of all these
// narrower ones. Neighbours are added as they widen, so the data never grows and needs no shuffle.
// No element is above `largest`.
InstId WideningSum(VectorBuilder& builder, std::vector<InstId> vectors, Bits largest, int bytes);

// Each lane plus all those before it.
InstId ScanLanes(VectorBuilder& builder, Op combine, InstId vector);

}  // namespace bitlathe
