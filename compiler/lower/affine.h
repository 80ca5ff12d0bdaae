// Index arithmetic: a constant plus multiples of variables.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstdint>
#include <span>
#include <utility>

namespace bitlathe {

// A loop's position in its nest or, if negative, `~id` of an expression that is known only at run
// time, such as a gathered index.
using Variable = int32_t;

constexpr bool IsLoop(Variable variable) { return variable >= 0; }

class Affine {
 public:
  struct Term {
    Variable variable;
    int64_t coefficient;

    auto operator<=>(const Term&) const = default;
    template <typename H>
    friend H AbslHashValue(H state, const Term& term) {
      return H::combine(std::move(state), term.variable, term.coefficient);
    }
  };
  using Terms = absl::InlinedVector<Term, 3>;

  Affine(int64_t constant = 0) : constant_(constant) {}  // NOLINT(google-explicit-constructor)
  static Affine Of(Variable variable, int64_t coefficient = 1);

  int64_t constant() const { return constant_; }
  // Ordered by variable. No coefficient is 0.
  const Terms& terms() const { return terms_; }
  int64_t coefficient(Variable variable) const;

  Affine& operator+=(const Affine& other);
  friend Affine operator+(Affine a, const Affine& b) { return a += b; }
  friend Affine operator-(Affine a, const Affine& b) { return a += b * -1; }
  Affine operator*(int64_t factor) const;

  // Replaces each loop variable `v` by `loops[v]`.
  Affine Substitute(std::span<const Affine> loops) const;

  bool operator==(const Affine&) const = default;
  template <typename H>
  friend H AbslHashValue(H state, const Affine& affine) {
    return H::combine(std::move(state), affine.constant_, affine.terms_);
  }

 private:
  int64_t constant_;
  Terms terms_;
};

// The substitution that changes nothing, for callers to alter.
absl::InlinedVector<Affine, 4> SameLoops(size_t count);

constexpr int64_t FloorDiv(int64_t a, int64_t positive) { return a / positive - (a % positive < 0 ? 1 : 0); }
constexpr int64_t CeilDiv(int64_t a, int64_t positive) { return -FloorDiv(-a, positive); }

}  // namespace bitlathe
