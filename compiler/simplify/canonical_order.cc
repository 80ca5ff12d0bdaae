// Nodes are numbered as a depth-first walk from the outputs finishes them. That order depends only on
// the order of operands, and commutative operands are sorted by what they compute.
#include <algorithm>
#include <functional>
#include <limits>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "compiler/simplify/passes.h"
#include "compiler/simplify/size_free_order.h"

namespace bitlathe {
namespace {

// Unlike Abseil's hashes, this is the same in every process.
class Fingerprint {
 public:
  explicit Fingerprint(bool hashes_sizes) : hashes_sizes_(hashes_sizes) {}

  void Add(uint64_t word) {
    const unsigned __int128 product = static_cast<unsigned __int128>(state_ ^ word) * 0x9E37'79B9'7F4A'7C15;
    state_ = static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
  }

  void Add(const Dims& dims) {
    Add(dims.size());
    for (int64_t each : dims) Add(each);
  }

  void AddSizes(const Dims& sizes) {
    if (hashes_sizes_) return Add(sizes);
    for (int64_t size : sizes) Weigh(size);
  }

  // The weight is linear in the sizes, so whatever two nodes have in common cancels in the difference.
  void Weigh(uint64_t size) { weight_ = weight_ * 17 + size; }

  void operator()(std::monostate /*none*/) {}
  void operator()(const InputAttrs& input) { Add(input.index); }
  void operator()(const AxisAttrs& along) { Add(along.axis); }
  void operator()(const RequireAttrs& range) { Add(Dims{range.low, range.high}); }
  void operator()(const ScanAttrs& scan) { Add(Dims{static_cast<int>(scan.combine), scan.axis}); }
  void operator()(const ScatterAttrs& how) {
    Add(Dims{how.combine ? static_cast<int>(*how.combine) : -1, how.axis});
  }
  void operator()(const TopKAttrs& top_k) { Add(top_k.largest ? 1 : 0); }

  void operator()(const ConstantAttrs& constant) {
    const auto* bytes = reinterpret_cast<const char*>(constant.value.data());
    Add(std::hash<std::string_view>{}({bytes, static_cast<size_t>(constant.value.type().byte_size())}));
  }

  void operator()(const View& view) {
    AddSizes(view.starts);
    for (const View::Axis& axis : view.axes) Add(Dims{axis.source, axis.step});
  }

  void operator()(const ReduceAttrs& reduction) {
    Add(static_cast<uint64_t>(reduction.combine));
    Add(reduction.axes);
  }

  uint64_t value() const { return state_; }
  uint64_t weight() const { return weight_; }

 private:
  bool hashes_sizes_;
  uint64_t weight_ = 0;
  uint64_t state_ = 0x243F'6A88'85A3'08D3;
};

// The fingerprint alone would do. The rest makes the order natural to read, with constants last.
struct SortKey {
  bool is_splat = false;
  int first_input = std::numeric_limits<int>::max();
  int minus_height = 0;
  uint64_t fingerprint = 0;
  uint64_t weight = 0;  // Of the sizes that the fingerprint leaves out. It wraps.

  bool operator<(const SortKey& other) const {
    const auto main = [](const SortKey& key) {
      return std::tuple(key.is_splat, key.first_input, key.minus_height, key.fingerprint);
    };
    return main(*this) != main(other) ? main(*this) < main(other)
                                      : static_cast<int64_t>(weight - other.weight) < 0;
  }
};

NodeIds SortedOperands(const Node& node, const std::vector<SortKey>& keys) {
  NodeIds operands = node.operands;
  if (HasTrait(node.op, kCommutative) && keys[operands[1]] < keys[operands[0]])
    std::swap(operands[0], operands[1]);
  return operands;
}

std::vector<SortKey> SortKeys(const Graph& graph, bool hashes_sizes) {
  const std::vector<bool> live = graph.LiveNodes();
  std::vector<SortKey> keys(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!live[id]) continue;
    const Node& node = graph[id];
    SortKey& key = keys[id];
    key.is_splat = graph.SplatValue(id).has_value();
    if (node.op == Op::kInput) key.first_input = node.as<InputAttrs>().index;
    Fingerprint fingerprint(hashes_sizes);
    fingerprint.Add(static_cast<uint64_t>(node.op) << 8 | static_cast<uint64_t>(node.dtype()));
    fingerprint.AddSizes(node.shape());
    std::visit(fingerprint, node.attrs);
    for (NodeId operand : SortedOperands(node, keys)) {
      key.first_input = std::min(key.first_input, keys[operand].first_input);
      key.minus_height = std::min(key.minus_height, keys[operand].minus_height - 1);
      fingerprint.Add(keys[operand].fingerprint);
      fingerprint.Weigh(keys[operand].weight);
    }
    key.fingerprint = fingerprint.value();
    key.weight = fingerprint.weight();
  }
  return keys;
}

Graph Ordered(const Graph& graph, const std::vector<SortKey>& keys) {
  Graph ordered;
  std::vector<NodeId> copies(graph.size(), kNoNode);
  for (const Graph::Port& input : graph.inputs())
    copies[input.node] = ordered.AddInput(input.name, graph[input.node].type);
  std::vector<bool> opened(graph.size());
  const auto copy = [&](NodeId root) {
    for (std::vector<NodeId> pending = {root}; !pending.empty();) {
      const NodeId id = pending.back();
      if (copies[id] != kNoNode) {
        pending.pop_back();
        continue;
      }
      NodeIds operands = SortedOperands(graph[id], keys);
      if (opened[id]) {
        for (NodeId& operand : operands) operand = copies[operand];
        copies[id] = ordered.Clone(graph[id], std::move(operands));
      } else {
        opened[id] = true;
        pending.insert(pending.end(), operands.rbegin(), operands.rend());
      }
    }
    return copies[root];
  };
  for (const Graph::Port& output : graph.outputs()) ordered.AddOutput(output.name, copy(output.node));
  for (NodeId check : NeededChecks(graph)) ordered.AddCheck(copy(check));
  return ordered;
}

}  // namespace

Graph InCanonicalOrder(const Graph& graph) { return Ordered(graph, SortKeys(graph, /*hashes_sizes=*/true)); }

Graph InSizeFreeOrder(const Graph& graph) { return Ordered(graph, SortKeys(graph, /*hashes_sizes=*/false)); }

}  // namespace bitlathe
