// Values that are known while compiling.
#include <algorithm>
#include <array>
#include <cstring>
#include <utility>

#include "compiler/eval/evaluate.h"
#include "compiler/eval/interpreter.h"
#include "compiler/simplify/structural_rules.h"
#include "compiler/simplify/view_parts.h"

namespace bitlathe {
namespace {

// A fold reads and writes at most this many elements in any one tensor.
constexpr int64_t kMaxFoldedElements = 1 << 16;
// A constant of up to this size is no burden. A larger one must be no larger than those it came from.
constexpr int64_t kSmallConstant = 256;

bool IsKnownLeaf(const Node& node) { return node.op == Op::kConstant || node.op == Op::kIota; }
const Node& BelowView(const Rewriter& rewriter, NodeId id) {
  return rewriter[id].op == Op::kView ? rewriter.source_of(rewriter[id]) : rewriter[id];
}
int64_t StoredElements(const Node& leaf) { return leaf.op == Op::kConstant ? leaf.type.element_count() : 0; }

bool SpreadAlike(const Node& a, const Node& b) {
  return a.op == b.op && (a.op != Op::kView || a.attrs == b.attrs);
}

bool Affordable(Rewriter& rewriter, int64_t result, int64_t stored, int64_t read) {
  int64_t& budget = rewriter.ledger().foldable_elements;
  const int64_t largest_result = std::clamp(stored, kSmallConstant, kMaxFoldedElements);
  if (result > largest_result || result + read > budget) return false;
  budget -= result + read;
  return true;
}

// The operands are leaves, or views of leaves. A graph of its own keeps the cost independent of the rest.
NodeId Fold(Rewriter& rewriter, const Node& node) {
  Graph small;
  NodeIds operands;
  for (NodeId id : node.operands) {
    const NodeId leaf = small.Clone(BelowView(rewriter, id), {});
    operands.push_back(rewriter[id].op == Op::kView ? small.Clone(rewriter[id], {leaf}) : leaf);
  }
  return rewriter.Constant(InterpretNode(small, small.Clone(node, operands), {}).value());
}

std::optional<NodeId> FoldEmpty(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (node.type.element_count() > 0) return std::nullopt;
  const bool is_folded_already =
      node.op == Op::kView && rewriter.SplatValue(id) == 0 && rewriter.source_of(node).shape().empty();
  if (is_folded_already) return std::nullopt;
  return rewriter.Splat(node.dtype(), 0, node.shape());
}

std::optional<NodeId> FoldSplats(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (!IsElementwise(node.op)) return std::nullopt;
  absl::InlinedVector<Bits, 3> values;
  for (NodeId operand : node.operands) {
    const std::optional<Bits> value = rewriter.SplatValue(operand);
    if (!value) return std::nullopt;
    values.push_back(*value);
  }
  const DType operand_type = rewriter[node.operands.back()].dtype();
  return rewriter.Splat(node.dtype(), Evaluate(node.op, node.dtype(), operand_type, values), node.shape());
}

// Only the core is folded, so a broadcast stays a view.
std::optional<NodeId> FoldView(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const Node& leaf = rewriter.source_of(node);
  if (!IsKnownLeaf(leaf)) return std::nullopt;
  const View core = Core(node.as<View>());
  if (IsIdentity(core, leaf.shape())) return std::nullopt;
  const TensorType type{node.dtype(), core.shape()};
  if (!Affordable(rewriter, type.element_count(), StoredElements(leaf), StoredElements(leaf)))
    return std::nullopt;
  return rewriter.Viewed(Fold(rewriter, {Op::kView, type, node.operands, core}), Expansion(node.as<View>()));
}

std::optional<NodeId> FoldTensors(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (node.op == Op::kConstant || node.op == Op::kView || node.op == Op::kRequire) return std::nullopt;
  int64_t stored = 0;
  int64_t read = 0;
  for (NodeId operand : node.operands) {
    const Node& leaf = BelowView(rewriter, operand);
    const int64_t count = std::max(rewriter[operand].type.element_count(), StoredElements(leaf));
    if (!IsKnownLeaf(leaf) || count > kMaxFoldedElements) return std::nullopt;
    stored += StoredElements(leaf);
    read += count;
  }
  if (!Affordable(rewriter, node.type.element_count(), stored, read)) return std::nullopt;
  return Fold(rewriter, node);
}

// The scalar rules merge constants of one element. This merges arrays, where the result need not grow.
std::optional<NodeId> MergeConstantArrays(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (!HasTrait(node.op, kAssociative) || IsFloat(node.dtype())) return std::nullopt;
  const auto is_constant = [&](NodeId operand) { return BelowView(rewriter, operand).op == Op::kConstant; };
  const auto constant_last = [&](const NodeIds& operands) {
    return is_constant(operands[0]) ? std::pair(operands[1], operands[0])
                                    : std::pair(operands[0], operands[1]);
  };
  const auto [inner, second] = constant_last(node.operands);
  if (rewriter[inner].op != node.op || !is_constant(second)) return std::nullopt;
  const auto [value, first] = constant_last(rewriter[inner].operands);
  if (!is_constant(first) || is_constant(value)) return std::nullopt;
  if (!rewriter.SplatValue(first) && !rewriter.SplatValue(second) &&
      !SpreadAlike(rewriter[first], rewriter[second])) {
    return std::nullopt;
  }
  const NodeId merged = rewriter.Elementwise(node.op, node.dtype(), {first, second});
  return rewriter.Elementwise(node.op, node.dtype(), {value, merged});
}

std::optional<NodeId> UniformConstant(Rewriter& rewriter, NodeId id) {
  const Tensor& value = rewriter[id].as<ConstantAttrs>().value;
  const int size = ByteSize(value.dtype());
  const bool each_equals_the_next =
      std::memcmp(value.data(), value.data() + size, value.type().byte_size() - size) == 0;
  if (!each_equals_the_next) return std::nullopt;
  return rewriter.Splat(value.dtype(), value.At(0), value.shape());
}

std::optional<NodeId> SqueezeConstant(Rewriter& rewriter, NodeId id) {
  const Tensor& value = rewriter[id].as<ConstantAttrs>().value;
  const Shape shape = WithoutUnitAxes(value.shape());
  if (shape == value.shape()) return std::nullopt;
  const NodeId squeezed = rewriter.Constant({{value.dtype(), shape}, value.data(), value.owner()});
  return rewriter.Viewed(squeezed, Expansion(View::Identity(value.shape())));
}

std::optional<NodeId> KnownValue(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const std::optional<Bits> value = rewriter.facts()[id].OnlyValue(node.dtype());
  if (!value || rewriter.CarriesCheck(id)) return std::nullopt;
  if (node.op == Op::kGather && rewriter.CarriesCheck(node.operands[1])) return std::nullopt;
  return rewriter.Splat(node.dtype(), *value, node.shape());
}

// A float sum of one term is not that term: it starts from +0, which changes a -0.
std::optional<NodeId> TrivialReduction(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  const int64_t terms = rewriter.source_of(node).type.element_count() / node.type.element_count();
  if (terms == 0)
    return rewriter.Splat(node.dtype(), ReductionStart(node.as<ReduceAttrs>().combine, node.dtype()),
                          node.shape());
  if (terms == 1 && !IsFloat(node.dtype())) return rewriter.Reshape(node.operands[0], node.shape());
  return std::nullopt;
}

// Floats without a sign are ordered as their bits are, with NaN on top. Integers need no care for NaN or for
// zeros.
std::optional<NodeId> LargestMagnitude(Rewriter& rewriter, NodeId id) {
  const Node node = rewriter[id];
  const auto& reduction = node.as<ReduceAttrs>();
  const Node* source = &rewriter.source_of(node);
  while (source->op == Op::kReshape || source->op == Op::kView) source = &rewriter.source_of(*source);
  if (reduction.combine != Op::kMax || !IsFloat(node.dtype()) || source->op != Op::kAbs) return std::nullopt;
  const NodeId bits =
      rewriter.Elementwise(Op::kBitcast, UnsignedOfSize(ByteSize(node.dtype())), node.operands);
  return rewriter.Elementwise(Op::kBitcast, node.dtype(), {rewriter.Reduce(bits, reduction)});
}

std::optional<NodeId> TrivialScan(Rewriter& rewriter, NodeId id) {
  const Node& node = rewriter[id];
  if (node.shape()[node.as<ScanAttrs>().axis] > 1) return std::nullopt;
  return node.operands[0];
}

}  // namespace

std::span<const StructuralRule> FoldingRules() {
  static constexpr auto kRules = std::to_array<StructuralRule>({
      {"fold-empty", {}, FoldEmpty},
      {"fold", {}, FoldSplats},
  });
  return kRules;
}

std::span<const StructuralRule> KnownValueRules() {
  static constexpr auto kRules = std::to_array<StructuralRule>({
      {"uniform-constant", Op::kConstant, UniformConstant},
      {"squeeze-constant", Op::kConstant, SqueezeConstant},
      {"known-value", {}, KnownValue},
      {"trivial-reduction", Op::kReduce, TrivialReduction},
      {"largest-magnitude", Op::kReduce, LargestMagnitude},
      {"trivial-scan", Op::kScan, TrivialScan},
  });
  return kRules;
}

std::span<const StructuralRule> TensorFoldingRules() {
  static constexpr auto kRules = std::to_array<StructuralRule>({
      {"fold", Op::kView, FoldView},
      {"fold", {}, FoldTensors},
      {"merge-constant-arrays", {}, MergeConstantArrays},
  });
  return kRules;
}

}  // namespace bitlathe
