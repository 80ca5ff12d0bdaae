// Rewrites that depend on all the users of a node. Each pass takes time linear in the graph, or nearly.
// It rebuilds `from` in `to`, applying the local rules as it goes, or returns false if it has nothing to do.
#pragma once

#include "compiler/simplify/rewriter.h"

namespace bitlathe {

// Flattens nested concats, and turns assignments that cover an array into a concat or an interleave.
//
//   before   out = np.empty(6, np.uint8); out[0::2] = x; out[1::2] = y
//   after    out = np.stack([x, y], axis=1).reshape(6)
bool JoinPieces(const Rewriter& from, Rewriter& to);

// Computes of each pointwise value and concat only what its users read. Nothing is computed twice.
//
//   before   ((x & y) + 1)[10:20:2]
//   after    (x[10:20:2] & y[10:20:2]) + 1
bool MoveSlicesUp(const Rewriter& from, Rewriter& to);

// Does integer arithmetic in a narrower type, where that gives the same result and saves work.
// For x and y of uint8:
//
//   before   ((x.astype(np.int64) + y.astype(np.int64)) >> 1).astype(np.uint8)
//   after    ((x.astype(np.uint16) + y.astype(np.uint16)) >> 1).astype(np.uint8)
bool NarrowArithmetic(const Rewriter& from, Rewriter& to);

// The graph's checks, without those whose every index is tested anyway on the way to an output.
//
//   kept      table[i][:10]
//   dropped   table[i] + 1
std::vector<NodeId> NeededChecks(const Graph& graph);

// The nodes of the outputs and the needed checks, with numbers and operand orders that depend only on what
// the graph computes.
//
//   before   (y & x) + (3 ^ x)
//   after    (x ^ 3) + (x & y)
Graph InCanonicalOrder(const Graph& graph);

}  // namespace bitlathe
