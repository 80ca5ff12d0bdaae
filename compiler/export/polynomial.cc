#include "compiler/export/polynomial.h"

#include "compiler/base/status.h"
#include "compiler/lower/affine.h"

namespace bitlathe {

int64_t Polynomial::At(const Point& point) const {
  uint64_t sum = 0;
  for (unsigned term = 0; term < kTerms; ++term) {
    uint64_t product = coefficients_[term];
    for (int variable = 0; variable < kMaxVariables; ++variable) {
      if (HasVariable(term, variable)) product *= static_cast<uint64_t>(point[variable]);
    }
    sum += product;
  }
  return static_cast<int64_t>(sum);
}

bool Polynomial::MovesInStepsOf(int64_t divisor) const {
  for (unsigned term = 1; term < kTerms; ++term) {
    if (coefficient(term) % divisor != 0) return false;
  }
  return true;
}

Polynomial Polynomial::DividedBy(int64_t divisor) const {
  BITLATHE_CHECK(divisor > 0 && MovesInStepsOf(divisor));
  Polynomial quotient;
  for (unsigned term = 0; term < kTerms; ++term)
    quotient.coefficients_[term] = FloorDiv(coefficient(term), divisor);
  return quotient;
}

Polynomial operator+(Polynomial a, const Polynomial& b) {
  for (unsigned term = 0; term < Polynomial::kTerms; ++term) a.coefficients_[term] += b.coefficients_[term];
  return a;
}

Polynomial Polynomial::operator*(int64_t factor) const {
  Polynomial product = *this;
  for (uint64_t& coefficient : product.coefficients_) coefficient *= static_cast<uint64_t>(factor);
  return product;
}

SamplePoints::SamplePoints(const Point& origin, unsigned variables) {
  for (unsigned corner = 0; corner < Polynomial::kTerms; ++corner) {
    if ((corner & ~variables) != 0) continue;
    corners_.push_back(corner);
    Point& point = points_.emplace_back(origin);
    for (int variable = 0; variable < kMaxVariables; ++variable)
      point[variable] += HasVariable(corner, variable) ? 1 : 0;
  }
  if (variables == 0) return;
  Point& distant = points_.emplace_back(origin);
  for (int variable = 0; variable < kMaxVariables; ++variable) {
    if (HasVariable(variables, variable)) distant[variable] -= origin[variable] * 5 / 13;
  }
}

std::optional<Polynomial> SamplePoints::Fit(const std::function<int64_t(size_t)>& value_at) const {
  Polynomial fit;
  for (size_t i = 0; i < corners_.size(); ++i) fit.coefficients_[corners_[i]] = value_at(i);
  // One variable at a time, each pair of values becomes a slope and an intercept.
  for (int variable = 0; variable < kMaxVariables; ++variable) {
    for (const unsigned corner : corners_) {
      if (!HasVariable(corner, variable)) continue;
      uint64_t& slope = fit.coefficients_[corner];
      uint64_t& intercept = fit.coefficients_[corner ^ 1 << variable];
      slope -= intercept;
      intercept -= slope * static_cast<uint64_t>(points_[0][variable]);
    }
  }
  if (fit.At(points_.back()) != value_at(points_.size() - 1)) return std::nullopt;
  return fit;
}

}  // namespace bitlathe
