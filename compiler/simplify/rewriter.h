// Builds a graph in which every node is simplified as it is added.
#pragma once

#include <absl/functional/function_ref.h>

#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <tuple>
#include <vector>

#include "compiler/analysis/value_facts.h"
#include "compiler/ir/graph.h"

namespace bitlathe {

inline constexpr NodeId kNoNode = -1;

// What the passes of one call to Simplify share.
struct Ledger {
  std::vector<std::string_view> fired;
  // Budgets for the work that is not bounded by the size of the graph.
  int64_t foldable_elements = int64_t{1} << 22;
  int64_t look_backs = int64_t{1} << 20;
  int64_t buildable_nodes = std::numeric_limits<int64_t>::max();  // Past it, nodes are only copied.
};

// For each node, how often live nodes and outputs refer to it.
std::vector<int> CountUses(const Graph& graph);

class Rewriter {
 public:
  explicit Rewriter(Ledger& ledger) : ledger_(&ledger) {}

  const Graph& graph() const { return graph_; }
  const Node& operator[](NodeId id) const { return graph_[id]; }
  const Node& source_of(const Node& node) const { return graph_[node.operands[0]]; }
  std::span<const ValueFacts> facts() const { return facts_; }
  Ledger& ledger() { return *ledger_; }
  void Record(std::string_view rule) { ledger_->fired.push_back(rule); }

  // Gives `from`'s inputs and outputs to this graph, which is new. In between, `build` makes each live
  // node from the copies of those before it, or returns kNoNode if no later node will ask for it.
  using NodeBuilder = absl::FunctionRef<NodeId(NodeId id, std::span<const NodeId> copies)>;
  void Rebuild(const Graph& from, NodeBuilder build);

  // These return the simplest node that the rules find for the value.
  NodeId Copy(const Node& original, std::span<const NodeId> copies);
  // A pointwise operation takes the shape of its new operands.
  NodeId Like(const Node& original, NodeIds operands);
  NodeId Constant(const Tensor& value);
  NodeId Splat(DType dtype, Bits bits, const Shape& shape);
  NodeId Elementwise(Op op, DType result_type, NodeIds operands);
  NodeId Cast(NodeId source, DType dtype);
  NodeId Viewed(NodeId source, const View& view);
  NodeId Reshape(NodeId source, const Shape& shape);
  NodeId Reinterpret(NodeId source, const TensorType& type);
  NodeId Concat(NodeIds pieces, int axis);
  NodeId Update(NodeId base, NodeId update, const View& window);
  NodeId Reduce(NodeId source, const ReduceAttrs& reduction);

  std::optional<Bits> SplatValue(NodeId id) const { return notes_[id].splat; }

  // Whether a node has several users, going by the graph that is being rebuilt.
  bool IsShared(NodeId id) const { return notes_[id].uses > 1; }
  void AddUses(NodeId id, int uses) { notes_[id].uses += uses; }

  // Whether a node is an index on its way from a kRequire to a look-up. It must not become a constant,
  // even if only one value passes the check, or the check would be lost.
  bool CarriesCheck(NodeId id) const { return notes_[id].carries_check; }

  // The first kRequire that was seen with the same operand and range.
  NodeId FirstCheckLike(NodeId require);

  // Where each piece of a concat begins, and then where the last ends.
  const std::vector<int64_t>& PieceOffsets(NodeId concat);

 private:
  struct Notes {
    NodeId simplest = kNoNode;
    int uses = 0;
    bool carries_check = false;
    std::optional<Bits> splat;
  };

  void NoteNewNodes();
  NodeId Simplest(NodeId id);
  std::optional<NodeId> ApplyRules(NodeId id);

  Ledger* ledger_;
  Graph graph_;
  std::vector<ValueFacts> facts_;
  std::vector<Notes> notes_;
  absl::flat_hash_map<std::tuple<NodeId, int64_t, int64_t>, NodeId> checks_;
  absl::flat_hash_map<NodeId, std::vector<int64_t>> piece_offsets_;
  int depth_ = 0;
};

}  // namespace bitlathe
