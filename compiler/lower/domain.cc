#include "compiler/lower/domain.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>

namespace bitlathe {
namespace {

using Term = Affine::Term;

bool HasRunTimeTerm(const Affine& value) {
  return !value.terms().empty() && !IsLoop(value.terms()[0].variable);
}

Term CoarsestTerm(const Affine& value) {
  return std::ranges::max(value.terms(), {}, [](const Term& term) { return std::abs(term.coefficient); });
}

}  // namespace

Affine Domain::RunTimeVariable(int32_t expr, int64_t max) {
  if (max == 0) return 0;
  int64_t& known = run_time_max_.try_emplace(~expr, max).first->second;
  known = std::min(known, max);
  return Affine::Of(~expr);
}

int64_t Domain::MaxOf(Variable variable) const {
  return IsLoop(variable) ? loops_[variable].extent - 1 : run_time_max_.at(variable);
}

Domain::Range Domain::RangeOf(const Affine& value) const {
  Range range{value.constant(), value.constant()};
  for (const auto& [variable, coefficient] : value.terms()) {
    (coefficient < 0 ? range.min : range.max) += coefficient * MaxOf(variable);
  }
  return range;
}

std::nullopt_t Domain::Need(Refinement refinement) {
  needed_ = refinement;
  return std::nullopt;
}

std::optional<bool> Domain::AtLeast(const Affine& value, int64_t bound) {
  const Range range = RangeOf(value);
  if (range.min >= bound) return true;
  if (range.max < bound) return false;
  return NeedCutAt(value, bound);
}

std::nullopt_t Domain::NeedCutAt(const Affine& value, int64_t bound) {
  if (HasRunTimeTerm(value)) return Need({Refinement::Kind::kImpossible});

  // Along the coarsest loop the answer is one way, then undecided, then the other way. Cut off
  // whichever decided run exists.
  const auto [loop, coefficient] = CoarsestTerm(value);
  const Range rest = RangeOf(value - Affine::Of(loop, coefficient));
  for (const int64_t others : {rest.max, rest.min}) {
    const int64_t flips_at =
        coefficient > 0 ? CeilDiv(bound - others, coefficient) : FloorDiv(others - bound, -coefficient) + 1;
    if (flips_at > 0 && flips_at < loops_[loop].extent) return Need({Refinement::Kind::kCut, loop, flips_at});
  }
  return Need({Refinement::Kind::kCut, loop, loops_[loop].extent / 2});
}

std::optional<Domain::Division> Domain::Divide(const Affine& value, int64_t divisor) {
  Division division{0, value.constant()};
  for (const auto& [variable, coefficient] : value.terms()) {
    if (coefficient % divisor == 0) {
      division.quotient += Affine::Of(variable, coefficient / divisor);
    } else {
      division.remainder += Affine::Of(variable, coefficient);
    }
  }
  const Range range = RangeOf(division.remainder);
  const int64_t carried = FloorDiv(range.min, divisor);
  if (FloorDiv(range.max, divisor) == carried) {
    return Division{division.quotient + carried, division.remainder - carried * divisor};
  }
  if (HasRunTimeTerm(division.remainder)) return Need({Refinement::Kind::kImpossible});

  // The remainder repeats along a loop after `period` steps: j = period * g + k moves g to the quotient.
  for (const auto& [loop, coefficient] : division.remainder.terms()) {
    const int64_t period = divisor / std::gcd(coefficient, divisor);
    const int64_t extent = loops_[loop].extent;
    const bool repeats = extent / 2 >= period;
    if (!repeats) continue;
    if (extent % period != 0) return Need({Refinement::Kind::kCut, loop, extent - extent % period});
    return Need({Refinement::Kind::kSplit, loop, period});
  }
  return NeedCutAt(division.remainder, (carried + 1) * divisor);
}

std::optional<Affine> Domain::Locate(const Affine& position, const Layout& layout) {
  Affine location = layout.offset;
  Affine rest = position;
  // Axes that are contiguous with each other count as one, and need no division between them.
  int64_t count = 1;
  int64_t stride = 0;
  for (int axis = static_cast<int>(layout.shape.size()) - 1; axis >= 0; --axis) {
    if (layout.shape[axis] == 1) continue;
    if (count > 1 && layout.strides[axis] != stride * count) {
      std::optional<Division> division = Divide(rest, count);
      if (!division) return std::nullopt;
      location += division->remainder * stride;
      rest = std::move(division->quotient);
      count = 1;
    }
    if (count == 1) stride = layout.strides[axis];
    count *= layout.shape[axis];
  }
  return location + rest * stride;
}

}  // namespace bitlathe
