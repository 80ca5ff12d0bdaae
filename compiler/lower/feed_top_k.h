// Leaves out the stores round a top-k that nothing else needs. For a search among n codes:
//
//   before   for q < 16, i < n: distances[q, i] = ...
//            nearest = top_k(distances)
//   after    for each strip of columns:
//              for q < 16, i in strip: distances[q, i - strip.first] = ...
//              nearest takes in distances
//
// Both results are hints. A plan still means the same where they are ignored, as in an export.
#pragma once

#include "compiler/lower/plan.h"

namespace bitlathe {

// Sets Launch::strip_loop, moving each such launch up to its top-k, and RoutineStep::is_result_read.
void FeedTopK(Plan& plan);

}  // namespace bitlathe
