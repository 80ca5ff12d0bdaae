// Rewrites that depend on all the users of a node. Each pass takes time linear in the graph, or nearly.
// It rebuilds `from` in `to`, applying the local rules as it goes, or returns false if it has nothing to do.
#pragma once

#include "compiler/simplify/rewriter.h"

namespace bitlathe {

// Flattens nested concats, and turns assignments that cover an array into a concat or an interleave.
bool JoinPieces(const Rewriter& from, Rewriter& to);

// Computes of each pointwise value and concat only what its users read. Nothing is computed twice.
bool MoveSlicesUp(const Rewriter& from, Rewriter& to);

// Does integer arithmetic in a narrower type, where that gives the same result and saves work.
bool NarrowArithmetic(const Rewriter& from, Rewriter& to);

// The live nodes, with numbers and operand orders that depend only on what the graph computes.
Graph InCanonicalOrder(const Graph& graph);

}  // namespace bitlathe
