// Divides the computation of one buffer into loop nests that need no division and no branch.
// For np.concatenate([x, y]), with 100 elements in each:
//
//   before   for i < 200: out[i] = x[i] if i < 100 else y[i - 100]
//   after    for i < 100: out[i] = x[i]
//            for i < 100: out[100 + i] = y[i]
#pragma once

#include <vector>

#include "compiler/lower/element_reader.h"
#include "compiler/lower/nest.h"

namespace bitlathe {

// Phases run in order. The nests of one phase write different elements.
using Phase = std::vector<Nest>;

// Where no small partition exists, this stores the node that is in the way and tries again.
std::vector<Phase> Partition(FusionContext* context, const Storage::Root& root);

}  // namespace bitlathe
