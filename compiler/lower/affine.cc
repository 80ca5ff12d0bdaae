#include "compiler/lower/affine.h"

#include <algorithm>

namespace bitlathe {

Affine Affine::Of(Variable variable, int64_t coefficient) {
  Affine affine;
  if (coefficient != 0) affine.terms_.push_back({variable, coefficient});
  return affine;
}

int64_t Affine::coefficient(Variable variable) const {
  const auto* term = std::ranges::find(terms_, variable, &Term::variable);
  return term == terms_.end() ? 0 : term->coefficient;
}

Affine& Affine::operator+=(const Affine& other) {
  constant_ += other.constant_;
  for (const Term& added : other.terms_) {
    auto* term = std::ranges::lower_bound(terms_, added.variable, {}, &Term::variable);
    if (term == terms_.end() || term->variable != added.variable) {
      terms_.insert(term, added);
      continue;
    }
    term->coefficient += added.coefficient;
    if (term->coefficient == 0) terms_.erase(term);
  }
  return *this;
}

Affine Affine::operator*(int64_t factor) const {
  if (factor == 0) return 0;
  Affine product = *this;
  product.constant_ *= factor;
  for (Term& term : product.terms_) term.coefficient *= factor;
  return product;
}

Affine Affine::Substitute(std::span<const Affine> loops) const {
  Affine result = constant_;
  for (const auto& [variable, coefficient] : terms_) {
    result += IsLoop(variable) ? loops[variable] * coefficient : Of(variable, coefficient);
  }
  return result;
}

absl::InlinedVector<Affine, 4> SameLoops(size_t count) {
  absl::InlinedVector<Affine, 4> loops;
  for (Variable loop = 0; loop < count; ++loop) loops.push_back(Affine::Of(loop));
  return loops;
}

}  // namespace bitlathe
