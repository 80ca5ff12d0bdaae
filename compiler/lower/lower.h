// Lowering turns a graph into a plan: buffers, and fused loop nests that fill them. For x: uint8[100]:
//
//   before   np.stack([x & 15, x >> 4], axis=1)
//   after    for i < 100: out[2*i] = x[i] & 15; out[2*i + 1] = x[i] >> 4
//
// The passes, in order, are materialize.h, partition.h, arrange_loops.h with merge_siblings.h,
// extract_kernel.h, share_kernels.h, early_exit.h, streaming.h and feed_top_k.h. Their examples index arrays
// by element in row-major order, though the code's addresses are in bytes.
#pragma once

#include <span>

#include "compiler/ir/graph.h"
#include "compiler/lower/plan.h"
#include "compiler/lower/too_intricate.h"

namespace bitlathe {

// Fuses a graph into loop nests, for inputs with these byte strides and row-major outputs. A plan can be
// far larger than its graph, so this throws TooIntricate after work that is linear in the graph's size.
Plan Lower(const Graph& graph, std::span<const Dims> input_strides);

}  // namespace bitlathe
