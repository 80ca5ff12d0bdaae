// Which nodes live in memory, and in which of the plan's buffers.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "compiler/ir/graph.h"
#include "compiler/lower/plan.h"

namespace bitlathe {

class Storage {
 public:
  struct Home {
    int buffer;
    Layout layout;  // In bytes.
  };
  // A node that must be computed into a row-major buffer.
  struct Root {
    NodeId node;
    int buffer;
    bool is_copy;  // The node has a home elsewhere, to be read from.
  };

  // Appends to `buffers`, starting with the inputs and the outputs.
  Storage(const Graph& graph, std::span<const Dims> input_strides, std::vector<Buffer>* buffers);

  // Where to load a node from, unless it is to be computed in place. Asking for a stored node for the
  // first time adds a root, so what nothing reads is never computed.
  std::optional<Home> Find(NodeId id);

  // Where an input or a constant lies to begin with.
  Home Leaf(NodeId id);

  // The buffer that holds the node in row-major order, storing it for `reason` if none does.
  int RowMajorBuffer(NodeId node, std::string_view reason);

  // From now on the node is read from a row-major buffer. False if that was so already.
  bool Store(NodeId node, std::string_view reason);

  bool IsStored(NodeId node) const { return !reasons_[node].empty(); }

  std::optional<Root> TakeRoot();

  // Whether a kernel loads from an output, which a client might be rewriting meanwhile.
  bool rereads_outputs() const { return rereads_outputs_; }

 private:
  int AddBuffer(Buffer buffer);
  Home RowMajorHome(NodeId node) const;
  NodeId WithoutReshapes(NodeId node) const;
  bool IsRowMajorLeaf(NodeId id) const;

  const Graph& graph_;
  std::span<const Dims> input_strides_;
  std::vector<Buffer>& buffers_;
  std::vector<std::string_view> reasons_;
  absl::flat_hash_map<NodeId, int> homes_;
  std::vector<Root> roots_;
  bool rereads_outputs_ = false;
};

}  // namespace bitlathe
