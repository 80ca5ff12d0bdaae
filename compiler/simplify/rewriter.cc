#include "compiler/simplify/rewriter.h"

#include <algorithm>
#include <utility>

#include "compiler/simplify/scalar_rules.h"
#include "compiler/simplify/structural_rules.h"
#include "compiler/simplify/view_parts.h"

namespace bitlathe {
namespace {

// A rule's result is simplified in turn. Past this depth, the next pass takes over.
constexpr int kMaxDepth = 64;

std::optional<NodeId> ApplyTable(std::span<const StructuralRule> table, Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  for (const StructuralRule& rule : table) {
    if (rule.op && *rule.op != node.op) continue;
    if (const std::optional<NodeId> result = rule.apply(rewriter, id)) {
      rewriter.Record(rule.name);
      return result;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<int> CountUses(const Graph& graph) {
  std::vector<int> uses(graph.size());
  for (const Graph::Port& output : graph.outputs()) ++uses[output.node];
  for (NodeId check : graph.checks()) ++uses[check];
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    if (uses[id] == 0) continue;
    for (NodeId operand : graph[id].operands) ++uses[operand];
  }
  return uses;
}

void Rewriter::Rebuild(const Graph& from, NodeBuilder build) {
  facts_.reserve(from.size());
  notes_.reserve(from.size());
  std::vector<NodeId> copies(from.size(), kNoNode);
  for (const Graph::Port& input : from.inputs())
    copies[input.node] = graph_.AddInput(input.name, from[input.node].type);
  NoteNewNodes();
  const std::vector<int> uses = CountUses(from);
  for (NodeId id = 0; id < from.size(); ++id) {
    if (uses[id] == 0 || from[id].op == Op::kInput) continue;
    const NodeId copy = copies[id] = build(id, copies);
    if (copy == kNoNode) continue;
    // A node that turns into its own operand hands its users over, and is no longer one itself.
    const bool is_operand =
        std::ranges::any_of(from[id].operands, [&](NodeId each) { return copies[each] == copy; });
    AddUses(copy, is_operand ? uses[id] - 1 : uses[id]);
  }
  for (const Graph::Port& output : from.outputs()) graph_.AddOutput(output.name, copies[output.node]);
  for (NodeId check : from.checks()) {
    if (CarriesCheck(copies[check])) graph_.AddCheck(copies[check]);  // Or else its range has been proved.
  }
}

NodeId Rewriter::Copy(const Node& original, std::span<const NodeId> copies) {
  if (original.op == Op::kView &&
      IsIdentity(original.as<View>(), graph_[copies[original.operands[0]]].shape())) {
    Record("view-of-all");
  }
  NodeIds operands;
  for (NodeId operand : original.operands) operands.push_back(copies[operand]);
  return Like(original, std::move(operands));
}

NodeId Rewriter::Like(const Node& original, NodeIds operands) {
  if (IsElementwise(original.op)) return Elementwise(original.op, original.dtype(), std::move(operands));
  if (original.op == Op::kView) return Viewed(operands[0], original.as<View>());
  if (original.op == Op::kRequire) return Simplest(graph_.Require(operands[0], original.as<RequireAttrs>()));
  return Simplest(graph_.Clone(original, std::move(operands)));
}

NodeId Rewriter::Constant(const Tensor& value) { return Simplest(graph_.Constant(value)); }

NodeId Rewriter::Splat(DType dtype, Bits bits, const Shape& shape) {
  return Simplest(graph_.Splat(dtype, bits, shape));
}

NodeId Rewriter::Elementwise(Op op, DType result_type, NodeIds operands) {
  if (op == Op::kCast) return Simplest(graph_.Cast(operands[0], result_type));
  if (op == Op::kBitcast) return Simplest(graph_.Bitcast(operands[0], result_type));
  // One order, with a constant last, lets `x & y` and `y & x` share a node.
  const auto rank = [&](NodeId id) { return std::pair(SplatValue(id).has_value(), id); };
  if (HasTrait(op, kCommutative) && rank(operands[1]) < rank(operands[0]))
    std::swap(operands[0], operands[1]);
  return Simplest(graph_.Elementwise(op, std::move(operands)));
}

NodeId Rewriter::Cast(NodeId source, DType dtype) {
  return graph_[source].dtype() == dtype ? source : Elementwise(Op::kCast, dtype, {source});
}

NodeId Rewriter::Viewed(NodeId source, const View& view) {
  if (IsIdentity(view, graph_[source].shape())) return source;
  return Simplest(graph_.Viewed(source, WithUnitAxesDetached(view)));
}

NodeId Rewriter::Reshape(NodeId source, const Shape& shape) {
  return graph_[source].shape() == shape ? source : Simplest(graph_.Reshape(source, shape));
}

NodeId Rewriter::Reinterpret(NodeId source, const TensorType& type) {
  const DType from = graph_[source].dtype();
  if (ByteSize(from) != ByteSize(type.dtype)) return Simplest(graph_.Reinterpret(source, type));
  return Reshape(Elementwise(Op::kBitcast, type.dtype, {source}), type.shape);
}

NodeId Rewriter::Concat(NodeIds pieces, int axis) {
  return pieces.size() == 1 ? pieces[0] : Simplest(graph_.Concat(std::move(pieces), axis));
}

NodeId Rewriter::Update(NodeId base, NodeId update, const View& window) {
  return Simplest(graph_.Update(base, update, window));
}

NodeId Rewriter::Reduce(NodeId source, const ReduceAttrs& reduction) {
  return Simplest(graph_.Reduce(source, reduction.combine, reduction.axes));
}

NodeId Rewriter::FirstCheckLike(NodeId require) {
  const auto& range = graph_[require].as<RequireAttrs>();
  return checks_.try_emplace({graph_[require].operands[0], range.low, range.high}, require).first->second;
}

const std::vector<int64_t>& Rewriter::PieceOffsets(NodeId concat) {
  std::vector<int64_t>& offsets = piece_offsets_[concat];
  if (offsets.empty()) {
    const int axis = graph_[concat].as<AxisAttrs>().axis;
    offsets.push_back(0);
    for (NodeId piece : graph_[concat].operands)
      offsets.push_back(offsets.back() + graph_[piece].shape()[axis]);
  }
  return offsets;
}

void Rewriter::NoteNewNodes() {
  for (auto id = static_cast<NodeId>(notes_.size()); id < graph_.size(); ++id) {
    const Node& node = graph_[id];
    ledger_->buildable_nodes -= 1 + std::ssize(node.operands) / 4;  // A long concat is as dear as many nodes.
    const bool passes_checks = node.op != Op::kGather && node.dtype() != DType::kBool;
    const bool has_checked_operand =
        std::ranges::any_of(node.operands, [&](NodeId each) { return CarriesCheck(each); });
    facts_.push_back(FactsOfNode(graph_, id, facts_));
    notes_.push_back({.carries_check = node.op == Op::kRequire || (passes_checks && has_checked_operand),
                      .splat = graph_.SplatValue(id)});
  }
}

NodeId Rewriter::Simplest(NodeId id) {
  NoteNewNodes();
  if (notes_[id].simplest != kNoNode) return notes_[id].simplest;
  if (depth_ == kMaxDepth || ledger_->buildable_nodes <= 0) return id;
  notes_[id].simplest = id;
  ++depth_;
  const NodeId simplest = ApplyRules(id).value_or(id);
  --depth_;
  BITLATHE_CHECK(graph_[simplest].type == graph_[id].type);
  return notes_[id].simplest = simplest;
}

std::optional<NodeId> Rewriter::ApplyRules(NodeId id) {
  const Node& node = graph_[id];
  const bool is_plain_splat =
      SplatValue(id) && (node.op == Op::kView ? source_of(node) : node).shape().empty();
  if (is_plain_splat && node.type.element_count() > 0) return std::nullopt;
  if (const std::optional<NodeId> folded = ApplyTable(FoldingRules(), *this, id)) return folded;
  if (node.type.element_count() == 0) return std::nullopt;  // So no other rule meets an empty node.
  if (IsElementwise(node.op)) {
    if (const std::optional<NodeId> result = ApplyScalarRules(*this, id)) return result;
  }
  for (const auto table :
       {KnownValueRules, ViewRules, ConcatRules, UpdateRules, LookupRules, TensorFoldingRules}) {
    if (const std::optional<NodeId> result = ApplyTable(table(), *this, id)) return result;
  }
  return std::nullopt;
}

}  // namespace bitlathe
