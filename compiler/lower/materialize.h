// The cost model: which values are stored in memory, and not recomputed wherever they are read.
// For x: uint8[70, 100]:
//
//   before   (x - x.min(axis=1, keepdims=True)) >> 1
//   after    least = x.min(axis=1)           stored: a long reduction has loops of its own
//            (x - least[:, None]) >> 1       fused into one nest
#pragma once

#include <string_view>
#include <vector>

#include "compiler/ir/graph.h"

namespace bitlathe {

// Each element is looked for in all of a chain of fused updates, which takes quadratic time to lower.
inline constexpr int kMaxFusedUpdates = 128;

// For each node, why it is stored; empty if it is fused into its users.
std::vector<std::string_view> ChooseMaterialized(const Graph& graph);

// How many elements a kReduce node combines into each of its own.
int64_t ReducedCount(const Graph& graph, const Node& reduce);

// Whether a kReduce node is written out as an expression, and not as loops.
bool IsShortReduction(const Graph& graph, const Node& reduce);

// Whether the node takes from a top-k's source what its positions name, as np.sort does.
bool IsElementsOfTopK(const Graph& graph, const Node& node);

// A concat of this many pieces is taken for the results of a loop that was written out.
inline constexpr size_t kLeastStepsOfARecurrence = 64;

}  // namespace bitlathe
