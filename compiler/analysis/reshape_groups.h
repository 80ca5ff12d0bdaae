// How the axes on the two sides of a reshape or a reinterpretation correspond.
#pragma once

#include <vector>

#include "compiler/base/shape.h"

namespace bitlathe {

// Axes of the source and of the result that span the same bytes, in ascending order. Axes of one
// element belong to no group. Only where the element width changes can a side have no axis.
struct ReshapeGroup {
  Dims from;
  Dims to;
  // How far apart the indices of each side's first axis are, in a unit that both sides share.
  int64_t from_pitch = 1;
  int64_t to_pitch = 1;
};

// The finest grouping, innermost group first. The types are not empty.
std::vector<ReshapeGroup> ReshapeGroups(const TensorType& from, const TensorType& to);

}  // namespace bitlathe
