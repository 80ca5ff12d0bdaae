#include "compiler/vectorize/byte_sources.h"

#include <algorithm>

namespace bitlathe {
namespace {

using Kind = ScalarExpr::Kind;

ByteSources Shifted(const ByteSources& sources, int64_t bytes_up) {
  ByteSources shifted(sources.size());
  for (int64_t byte = 0; byte < sources.size(); ++byte) {
    if (byte - bytes_up >= 0 && byte - bytes_up < sources.size()) shifted[byte] = sources[byte - bytes_up];
  }
  return shifted;
}

ByteSources Masked(ByteSources sources, Bits mask) {
  for (std::optional<ByteSource>& source : sources) {
    const Bits byte = std::exchange(mask, mask >> 8) & 0xFF;
    if (byte == 0) source.reset();
    if (source && byte != 0xFF) return {};
  }
  return sources;
}

ByteSources Disjoint(ByteSources a, const ByteSources& b) {
  if (b.empty()) return {};
  for (size_t byte = 0; byte < a.size(); ++byte) {
    if (a[byte] && b[byte]) return {};
    if (b[byte]) a[byte] = b[byte];
  }
  return a;
}

ByteSources OfOp(const std::deque<ScalarExpr>& exprs, const ScalarExpr& expr,
                 std::span<const ByteSources> known) {
  ByteSources sources = known[expr.operands[0]];
  const ScalarExpr& last = exprs[expr.operands.back()];
  if (sources.empty() || expr.op == Op::kBitcast) return sources;
  if (!IsInteger(expr.dtype) || !IsInteger(last.dtype)) return {};
  const auto literal = static_cast<Bits>(last.immediate);
  const bool is_literal = last.kind == Kind::kLiteral;
  const bool shifts_bytes = is_literal && literal % 8 == 0 && literal < BitWidth(expr.dtype);
  const bool may_be_negative = IsSigned(last.dtype) && sources.back();
  switch (expr.op) {
    case Op::kCast:
      if (may_be_negative && ByteSize(expr.dtype) > sources.size()) return {};
      sources.resize(ByteSize(expr.dtype));
      return sources;
    case Op::kByteSwap: std::ranges::reverse(sources); return sources;
    case Op::kShl: return shifts_bytes ? Shifted(sources, last.immediate / 8) : ByteSources{};
    case Op::kShr:
      return shifts_bytes && !may_be_negative ? Shifted(sources, -last.immediate / 8) : ByteSources{};
    case Op::kAnd: return is_literal ? Masked(std::move(sources), literal) : ByteSources{};
    case Op::kOr:
    case Op::kXor:
    case Op::kAdd: return Disjoint(std::move(sources), known[expr.operands[1]]);
    default: return {};
  }
}

}  // namespace

ByteSources FindByteSources(const std::deque<ScalarExpr>& exprs, ExprId id,
                            std::span<const ByteSources> known) {
  const ScalarExpr& expr = exprs[id];
  if (expr.dtype == DType::kBool) return {};
  ByteSources sources;
  switch (expr.kind) {
    case Kind::kLiteral: return expr.immediate == 0 ? ByteSources(ByteSize(expr.dtype)) : sources;
    case Kind::kLoad:
      for (int byte = 0; byte < ByteSize(expr.dtype); ++byte) sources.emplace_back(ByteSource{id, byte});
      return sources;
    case Kind::kJoin:
      for (ExprId operand : expr.operands) {
        if (known[operand].empty()) return {};
        sources.insert(sources.end(), known[operand].begin(), known[operand].end());
      }
      return sources;
    case Kind::kOp: return OfOp(exprs, expr, known);
    default: return {};
  }
}

bool IsRearranged(const ByteSources& sources) {
  std::optional<ByteSource> previous;
  for (const std::optional<ByteSource>& source : sources) {
    if (!source) continue;
    if (previous && (source->load != previous->load || source->byte != previous->byte + 1)) return true;
    previous = source;
  }
  return false;
}

}  // namespace bitlathe
