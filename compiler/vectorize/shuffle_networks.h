// Rearranges lanes across several vectors, moving data between sections as little as possible.
// Interleave, for two planes:
//
//   before   {a0, a1, a2, a3}, {b0, b1, b2, b3}
//   after    {a0, b0, a1, b1}, {a2, b2, a3, b3}
#pragma once

#include <span>
#include <vector>

#include "compiler/vectorize/vector_builder.h"

namespace bitlathe {

struct LaneOf {
  InstId vector;
  int lane;
};

// A vector of any lanes of vectors of one element type.
InstId Assemble(VectorBuilder& builder, std::span<const LaneOf> lanes);

// Within each section: part `part` of the `rows.size()` equal parts that the rows make when they are
// interleaved. With as many rows as a section has lanes, that is column `part`: a transposition. The
// number of rows is a power of two, and calls for different parts share their work.
InstId ZipSections(VectorBuilder& builder, std::span<const InstId> rows, int part);

// Lane 0 of each plane, then lane 1 of each, and so on, as vectors of the planes' size. The planes
// hold whole sections.
std::vector<InstId> Interleave(VectorBuilder& builder, std::span<const InstId> planes);

}  // namespace bitlathe
