#include "compiler/analysis/value_facts.h"

#include <algorithm>
#include <cstring>

namespace bitlathe {
namespace {

template <typename U>
ValueFacts OfElements(const Tensor& value) {
  const DType type = value.dtype();
  const auto bias =
      static_cast<U>(IsSigned(type) ? SignBit(type) : 0);  // Makes unsigned order the right one.
  U in_any = 0;
  U in_all = ~U{0};
  U least = ~U{0};
  U greatest = 0;
  for (int64_t i = 0, count = value.type().element_count(); i < count; ++i) {
    U bits = 0;
    std::memcpy(&bits, value.data() + i * sizeof(U), sizeof(U));
    in_any |= bits;
    in_all &= bits;
    least = std::min<U>(least, bits ^ bias);
    greatest = std::max<U>(greatest, bits ^ bias);
  }
  return {~Bits{in_any} & AllOnes(type), in_all, NumberOf(type, least ^ bias),
          NumberOf(type, greatest ^ bias)};
}

ValueFacts OfConstant(const Tensor& value) {
  switch (ByteSize(value.dtype())) {
    case 1: return OfElements<uint8_t>(value);
    case 2: return OfElements<uint16_t>(value);
    case 4: return OfElements<uint32_t>(value);
    default: return OfElements<uint64_t>(value);
  }
}

// Of a sum of between `fewest` and `most` terms. Both counts are below 2^61, so nothing overflows.
ValueFacts OfSum(DType type, const ValueFacts& term, int64_t fewest, int64_t most) {
  const Bits low_zeros = term.known_zeros & ~(term.known_zeros + 1);  // Trailing zeros survive any sum.
  return Both(type, ValueFacts::WithBits(type, low_zeros, 0),
              ValueFacts::Between(type, std::min(term.min * fewest, term.min * most),
                                  std::max(term.max * fewest, term.max * most)));
}

ValueFacts OfReduction(Op combine, DType type, const ValueFacts& term, int64_t count) {
  if (count == 0) return ValueFacts::Exactly(type, ReductionStart(combine, type));
  switch (combine) {
    case Op::kAdd: return OfSum(type, term, count, count);
    case Op::kMul: return ValueFacts::Unknown(type);
    case Op::kMin:
    case Op::kMax: return term;
    case Op::kAnd:
    case Op::kOr: return ValueFacts::WithBits(type, term.known_zeros, term.known_ones);
    default: return ValueFacts::WithBits(type, term.known_zeros, 0);
  }
}

}  // namespace

ValueFacts ValueFacts::Unknown(DType type) { return WithBits(type, 0, 0); }

ValueFacts ValueFacts::Exactly(DType type, Bits bits) {
  if (IsFloat(type)) return Unknown(type);
  return {~bits & AllOnes(type), bits, NumberOf(type, bits), NumberOf(type, bits)};
}

ValueFacts ValueFacts::Between(DType type, __int128 low, __int128 high) {
  const Bits first = static_cast<Bits>(low) & AllOnes(type);
  const Bits last = static_cast<Bits>(high) & AllOnes(type);
  __int128 width = 0;
  if (__builtin_sub_overflow(high, low, &width)) return Unknown(type);
  const bool wraps_midway = NumberOf(type, last) - NumberOf(type, first) != width;
  if (wraps_midway) return Unknown(type);
  // The bits above the highest one in which the two ends differ are the same throughout.
  const Bits varying = first == last ? 0 : ~Bits{0} >> std::countl_zero(first ^ last);
  return {~first & ~varying & AllOnes(type), first & ~varying, NumberOf(type, first), NumberOf(type, last)};
}

ValueFacts ValueFacts::WithBits(DType type, Bits zeros, Bits ones) {
  zeros &= AllOnes(type);
  ones &= AllOnes(type);
  const Bits open_sign = IsSigned(type) ? SignBit(type) & ~zeros & ~ones : 0;
  return {zeros, ones, NumberOf(type, ones | open_sign), NumberOf(type, ~zeros & ~open_sign & AllOnes(type))};
}

std::optional<Bits> ValueFacts::OnlyValue(DType type) const {
  if (min != max) return std::nullopt;
  return static_cast<Bits>(min) & AllOnes(type);
}

bool ValueFacts::FitsIn(DType type) const {
  const ValueFacts all = Unknown(type);
  return min >= all.min && max <= all.max;
}

bool ValueFacts::Admits(DType type, Bits bits) const {
  const __int128 number = NumberOf(type, bits);
  return (bits & known_zeros) == 0 && (~bits & known_ones) == 0 && number >= min && number <= max;
}

ValueFacts Either(const ValueFacts& a, const ValueFacts& b) {
  return {a.known_zeros & b.known_zeros, a.known_ones & b.known_ones, std::min(a.min, b.min),
          std::max(a.max, b.max)};
}

ValueFacts Both(DType type, const ValueFacts& a, const ValueFacts& b) {
  ValueFacts both = ValueFacts::WithBits(type, a.known_zeros | b.known_zeros, a.known_ones | b.known_ones);
  both.min = std::max({both.min, a.min, b.min});
  both.max = std::min({both.max, a.max, b.max});
  if (both.min > both.max) return a;  // No such value exists, so anything holds.
  const ValueFacts implied = ValueFacts::Between(type, both.min, both.max);
  both.known_zeros |= implied.known_zeros;
  both.known_ones |= implied.known_ones;
  return (both.known_zeros & both.known_ones) == 0 ? both : a;
}

ValueFacts FactsOfNode(const Graph& graph, NodeId id, std::span<const ValueFacts> earlier) {
  const Node& node = graph[id];
  const DType type = node.dtype();
  if (IsFloat(type) || node.type.element_count() == 0) return ValueFacts::Unknown(type);
  const auto operand = [&](int i) { return earlier[node.operands[i]]; };
  const auto source = [&]() -> const TensorType& { return graph[node.operands[0]].type; };
  switch (node.op) {
    case Op::kInput:
    case Op::kReinterpret:
    case Op::kPackBits: return ValueFacts::Unknown(type);
    case Op::kConstant: return OfConstant(node.as<ConstantAttrs>().value);
    case Op::kIota: return ValueFacts::Between(type, 0, node.shape()[0] - 1);
    case Op::kView:
    case Op::kReshape:
    case Op::kDynamicSlice:
    case Op::kGather: return operand(0);
    case Op::kUpdate:
    case Op::kDynamicUpdate: return Either(operand(0), operand(1));
    case Op::kConcat: {
      ValueFacts facts = operand(0);
      for (NodeId piece : node.operands) facts = Either(facts, earlier[piece]);
      return facts;
    }
    case Op::kRequire: {
      const __int128 low = std::max<__int128>(operand(0).min, node.as<RequireAttrs>().low);
      const __int128 high = std::min<__int128>(operand(0).max, node.as<RequireAttrs>().high);
      return low > high ? operand(0) : Both(type, operand(0), ValueFacts::Between(type, low, high));
    }
    case Op::kReduce:
      return OfReduction(node.as<ReduceAttrs>().combine, type, operand(0),
                         source().element_count() / node.type.element_count());
    case Op::kScan: {
      const auto& [combine, axis] = node.as<ScanAttrs>();
      if (combine == Op::kAdd) return OfSum(type, operand(0), 1, node.shape()[axis]);
      return OfReduction(combine, type, operand(0), node.shape()[axis]);
    }
    case Op::kScatter: {
      const std::optional<Op> combine = node.as<ScatterAttrs>().combine;
      const bool picks_one = !combine || combine == Op::kMin || combine == Op::kMax;
      return picks_one ? Either(operand(0), operand(2)) : ValueFacts::Unknown(type);
    }
    case Op::kPositions:
    case Op::kTopK: return ValueFacts::Between(type, 0, source().shape.back() - 1);
    default: {
      absl::InlinedVector<ValueFacts, 3> operands;
      for (NodeId each : node.operands) operands.push_back(earlier[each]);
      return ElementwiseFacts(node.op, type, graph[node.operands.back()].dtype(), operands);
    }
  }
}

std::vector<ValueFacts> AnalyzeValues(const Graph& graph) {
  std::vector<ValueFacts> facts;
  facts.reserve(graph.size());
  for (NodeId id = 0; id < graph.size(); ++id) facts.push_back(FactsOfNode(graph, id, facts));
  return facts;
}

}  // namespace bitlathe
