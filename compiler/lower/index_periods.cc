#include "compiler/lower/index_periods.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "compiler/analysis/value_facts.h"

namespace bitlathe {
namespace {

constexpr int64_t kLongestPeriod = 64;
constexpr int kMostNodes = 32;  // Counted as a tree, which is how it is read.
// Keeps the affine forms far from overflow.
constexpr int kMostBits = 48;
constexpr __int128 kLargestValue = __int128{1} << kMostBits;

// The bounds are those of exact arithmetic.
struct Sequence {
  int64_t period = 0;
  __int128 min = 0;
  __int128 max = 0;
  int nodes = 1;
};

Sequence Scaled(const Sequence& source, const Scaling& scaling) {
  const int64_t amount = scaling.amount;
  if (scaling.kind == Scaling::kProduct) {
    const auto [min, max] = std::minmax({source.min * amount, source.max * amount});
    return {source.period, min, max};
  }
  if (scaling.kind == Scaling::kRemainder) return {source.period * amount, 0, amount - 1};
  return {source.period * amount, std::min<__int128>(source.min, 0),
          std::max<__int128>(source.max / amount, 0)};
}

Sequence SequenceOf(const Graph& graph, NodeId id, std::span<const Sequence> earlier) {
  const Node& node = graph[id];
  if (const std::optional<Bits> splat = graph.SplatValue(id))
    return {1, NumberOf(node.dtype(), *splat), NumberOf(node.dtype(), *splat)};
  if (node.op == Op::kIota) return {1, 0, node.type.element_count() - 1};
  if (node.op == Op::kCast || node.op == Op::kView) return earlier[node.operands[0]];
  if (const std::optional<Scaling> scaling = AsScaling(graph, node))
    return Scaled(earlier[scaling->operand], *scaling);
  if (node.op != Op::kAdd && node.op != Op::kSub) return {};
  const Sequence& a = earlier[node.operands[0]];
  const Sequence& b = earlier[node.operands[1]];
  const int64_t period = std::lcm(a.period, b.period);
  return node.op == Op::kAdd ? Sequence{period, a.min + b.min, a.max + b.max}
                             : Sequence{period, a.min - b.max, a.max - b.min};
}

}  // namespace

std::optional<Scaling> AsScaling(const Graph& graph, const Node& node) {
  if (!IsElementwise(node.op) || node.operands.size() != 2 || !IsInteger(node.dtype())) return std::nullopt;
  const bool is_swapped = HasTrait(node.op, kCommutative) && graph.SplatValue(node.operands[0]);
  const NodeId operand = node.operands[is_swapped ? 1 : 0];
  const std::optional<Bits> splat = graph.SplatValue(node.operands[is_swapped ? 0 : 1]);
  if (!splat) return std::nullopt;
  const __int128 number = NumberOf(node.dtype(), *splat);
  if (number < -kLargestValue || number > kLargestValue) return std::nullopt;
  const auto amount = static_cast<int64_t>(number);
  const bool is_count = amount >= 0 && amount < std::min(kMostBits, BitWidth(node.dtype()));
  if (node.op == Op::kMul) return Scaling{Scaling::kProduct, operand, amount};
  if (node.op == Op::kShl && is_count) return Scaling{Scaling::kProduct, operand, int64_t{1} << amount};
  if (node.op == Op::kShr && is_count) return Scaling{Scaling::kQuotient, operand, int64_t{1} << amount};
  if (amount <= 0) return std::nullopt;
  if (node.op == Op::kFloorDiv) return Scaling{Scaling::kQuotient, operand, amount};
  if (node.op == Op::kMod) return Scaling{Scaling::kRemainder, operand, amount};
  const bool keeps_low_bits = node.op == Op::kAnd && std::has_single_bit<uint64_t>(amount + 1);
  return keeps_low_bits ? std::optional(Scaling{Scaling::kRemainder, operand, amount + 1}) : std::nullopt;
}

std::vector<int64_t> IndexPeriods(const Graph& graph) {
  std::vector<Sequence> sequences;
  std::vector<int64_t> periods;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const DType type = graph[id].dtype();
    Sequence found = IsInteger(type) ? SequenceOf(graph, id, sequences) : Sequence{};
    found.nodes = 1;
    for (const NodeId operand : graph[id].operands) found.nodes += sequences[operand].nodes;
    const bool is_usable = found.period > 0 && found.nodes <= kMostNodes && found.period <= kLongestPeriod &&
                           found.min >= -kLargestValue && found.max <= kLargestValue &&
                           ValueFacts{.min = found.min, .max = found.max}.FitsIn(type);
    periods.push_back(sequences.emplace_back(is_usable ? found : Sequence{}).period);
  }
  return periods;
}

}  // namespace bitlathe
