// A graph, with the shorthands that lowering NumPy's operations needs.
#pragma once

#include "compiler/frontend/numpy/value.h"
#include "compiler/ir/graph.h"

namespace bitlathe::frontend {

// As in Graph, operands are checked as invariants. A step that would change nothing adds no node.
class Builder : public Graph {
 public:
  const TensorType& type(NodeId x) const { return (*this)[x].type; }
  DType dtype(NodeId x) const { return type(x).dtype; }
  const Shape& shape(NodeId x) const { return type(x).shape; }
  int rank(NodeId x) const { return type(x).rank(); }
  int64_t count(NodeId x) const { return type(x).element_count(); }

  // Rank-0 constants, converted as by a cast.
  NodeId Integer(DType dtype, int64_t value);
  NodeId Real(DType dtype, double value);

  // An elementwise operation whose operands broadcast.
  NodeId Apply(Op op, NodeIds operands);
  // `op(x, literal)`, with the literal in the type of `x`.
  NodeId ApplyLiteral(Op op, NodeId x, int64_t literal);

  NodeId Convert(NodeId x, DType to);
  NodeId Truth(NodeId x) { return Convert(x, DType::kBool); }
  NodeId IsNan(NodeId x);
  NodeId SwapBytes(NodeId x);
  // The same bytes as `to`, of any width. A bool's byte is 0 or 1, and any other byte is true.
  NodeId SameBytes(NodeId x, const TensorType& to);
  NodeId SameBits(NodeId x, DType to) { return SameBytes(x, {to, shape(x)}); }

  NodeId Through(NodeId x, const View& view);
  NodeId Broadcast(NodeId x, const Shape& to);
  NodeId Slice(NodeId x, int axis, int64_t start, int64_t count, int64_t step = 1);
  NodeId Permute(NodeId x, const Dims& order);
  NodeId MoveAxis(NodeId x, int from, int to);
  NodeId Shaped(NodeId x, const Shape& to);
  NodeId Flat(NodeId x) { return Shaped(x, {count(x)}); }
  // Concat, without the empty pieces.
  NodeId Join(const NodeIds& pieces, int axis);

  // `times` copies along an axis: of the whole (a b a b), or of each element (a a b b).
  NodeId Tile(NodeId x, int axis, int64_t times);
  NodeId Repeat(NodeId x, int axis, int64_t times);

  // `x` with a new axis of `extent` copies, at `position`.
  NodeId InsertAxis(NodeId x, int position, int64_t extent);
  // `x` as [outer, axis, inner] if its rank leaves no room for a helper axis. Updates `axis`.
  NodeId WithRoomForAxis(NodeId x, int& axis);

 private:
  NodeId Copies(NodeId x, int axis, int64_t times, bool of_each_element);
};

}  // namespace bitlathe::frontend
