// A program in the core IR: nodes in dependency order, with concrete shapes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "compiler/ir/node.h"

namespace bitlathe {

// Nodes are immutable and references to them stay valid. Adding a node that exists returns the one
// that is there, so common subexpressions are always shared. The methods check their operands as
// invariants: the front end refuses users' mistakes before they get here.
class Graph {
 public:
  struct Port {
    std::string name;
    NodeId node;
  };

  const Node& operator[](NodeId id) const { return nodes_[id]; }
  NodeId size() const { return static_cast<NodeId>(nodes_.size()); }
  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }
  // Small values that are computed and thrown away, because a kRequire on the way to them may fail.
  const std::vector<NodeId>& checks() const { return checks_; }

  NodeId AddInput(std::string name, TensorType type);
  void AddOutput(std::string name, NodeId node);
  void AddCheck(NodeId node) { checks_.push_back(node); }

  NodeId Constant(const Tensor& value);
  // A rank-0 constant, broadcast to `shape`.
  NodeId Splat(DType dtype, Bits bits, const Shape& shape = {});
  NodeId Iota(DType dtype, int64_t count);

  // Any elementwise operation whose type follows from its operands.
  NodeId Elementwise(Op op, NodeIds operands);
  NodeId Cast(NodeId source, DType dtype);
  NodeId Bitcast(NodeId source, DType dtype);

  NodeId Viewed(NodeId source, const View& view);
  NodeId Reshape(NodeId source, Shape shape);
  // `type` has the source's byte size and another element width.
  NodeId Reinterpret(NodeId source, TensorType type);
  NodeId PackBits(NodeId bools);
  NodeId Concat(NodeIds pieces, int axis);
  // `window` slices and flips `base`, keeping each axis in its place, and has the update's shape.
  NodeId Update(NodeId base, NodeId update, const View& window);
  // `starts` holds a rank-0 int64 for each axis.
  NodeId DynamicSlice(NodeId source, std::span<const NodeId> starts, Shape lengths);
  NodeId DynamicUpdate(NodeId base, NodeId update, std::span<const NodeId> starts);
  // As take_along_axis: `indices`, of any integer type, has the result's shape, and `source` has it
  // too except along `axis`, which is empty only if the result is.
  NodeId Gather(NodeId source, NodeId indices, int axis);

  NodeId Require(NodeId source, RequireAttrs range);
  NodeId Reduce(NodeId source, Op combine, Dims axes);
  NodeId Scan(NodeId source, Op combine, int axis);

  NodeId TopK(NodeId source, int64_t k, bool largest);
  // As put_along_axis: `indices`, of any integer type, and `updates` have one shape. `base` has it too
  // except along `axis`. The indices are empty only if the base is.
  NodeId Scatter(NodeId base, NodeId indices, NodeId updates, ScatterAttrs how);
  // `counts` is a vector, which is empty only if the result is. `dtype` is int32 or int64, and holds its
  // indices.
  NodeId Positions(NodeId counts, DType dtype, int64_t length);

  // A node like `original`, which may belong to another graph, on operands of the same types.
  NodeId Clone(const Node& original, NodeIds operands);

  // The element of a node that is one constant, alone or broadcast.
  std::optional<Bits> SplatValue(NodeId id) const;

  // For each node, whether an output or a check depends on it.
  std::vector<bool> LiveNodes() const;

 private:
  NodeId Add(Node node);
  void CheckWindow(NodeId source, std::span<const NodeId> starts, const Shape& lengths) const;

  std::deque<Node> nodes_;
  absl::flat_hash_map<size_t, NodeIds> nodes_by_hash_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::vector<NodeId> checks_;
};

}  // namespace bitlathe
