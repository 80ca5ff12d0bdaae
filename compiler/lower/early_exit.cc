#include "compiler/lower/early_exit.h"

namespace bitlathe {
namespace {

using Kind = ScalarExpr::Kind;

// For `select(test, position, beyond)`, where positions rise and stay below `beyond`.
std::optional<Bits> BeyondEveryPosition(const Kernel& kernel, const Launch& launch, const ScalarExpr& term) {
  if (!term.Is(Op::kSelect) || !IsInteger(term.dtype)) return std::nullopt;
  const ScalarExpr* position = &kernel.exprs[term.operands[1]];
  if (position->Is(Op::kCast)) position = &kernel.exprs[position->operands[0]];
  const ScalarExpr& beyond = kernel.exprs[term.operands[2]];
  if (position->kind != Kind::kIndex || beyond.kind != Kind::kLiteral) return std::nullopt;
  const Launch::StreamPlace& counter = launch.streams[position->immediate];
  const int64_t first = counter.start + position->address.constant();
  const int64_t last = first + counter.strides[0] * (launch.extents[0] - 1);
  const bool stays_below = 0 <= first && first <= last && last < IntegerValue(term.dtype, beyond.immediate);
  return stays_below ? std::optional<Bits>(beyond.immediate) : std::nullopt;
}

}  // namespace

std::optional<Bits> TotalWithoutAHit(const Kernel& kernel, const Launch& launch) {
  // An index must be checked even after a hit.
  if (kernel.loop_count() != 1 || kernel.stores.size() != 1 || !launch.checks.empty()) return std::nullopt;
  const auto& [place, value, accumulation] = kernel.stores[0];
  if (!kernel.loops[0].reduced || !accumulation || accumulation->running) return std::nullopt;
  const ScalarExpr& term = kernel.exprs[value];
  const bool is_converted_bool =
      term.Is(Op::kCast) && IsInteger(term.dtype) && kernel.exprs[term.operands[0]].dtype == DType::kBool;
  const Op combine = accumulation->combine;
  if (term.dtype == DType::kBool || is_converted_bool) {
    if (combine == Op::kOr || combine == Op::kMax) return 0;
    if (combine == Op::kAnd || combine == Op::kMin) return 1;
  }
  return combine == Op::kMin ? BeyondEveryPosition(kernel, launch, term) : std::nullopt;
}

}  // namespace bitlathe
