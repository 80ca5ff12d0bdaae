// Sizes as functions of the open extents.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

namespace bitlathe {

inline constexpr int kMaxVariables = 4;

// A value for each variable.
using Point = std::array<int64_t, kMaxVariables>;

// A sum of products in which no variable is repeated, such as `5ab + 2b - 1`. It is linear in each
// variable, so over a box it is least and greatest at corners, and its values at the corners decide it.
// Arithmetic wraps.
class Polynomial {
 public:
  // A term is a set of variables, one bit for each.
  static constexpr unsigned kTerms = 1 << kMaxVariables;

  Polynomial(int64_t constant = 0) { coefficients_[0] = constant; }  // NOLINT(google-explicit-constructor)

  int64_t coefficient(unsigned term) const { return static_cast<int64_t>(coefficients_[term]); }
  int64_t At(const Point& point) const;
  bool IsConstant() const { return *this == coefficient(0); }

  // Whether a step of any variable changes it by a multiple of `divisor`.
  bool MovesInStepsOf(int64_t divisor) const;
  // Rounds down. It must move in steps of the divisor, which is positive.
  Polynomial DividedBy(int64_t divisor) const;

  friend Polynomial operator+(Polynomial a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b) { return a + b * -1; }
  Polynomial operator*(int64_t factor) const;
  bool operator==(const Polynomial&) const = default;

 private:
  friend class SamplePoints;

  std::array<uint64_t, kTerms> coefficients_{};
};

// The corners of a unit cube, which decide a polynomial, and one distant point, which tests it.
class SamplePoints {
 public:
  // Only the set of `variables` moves. The first point is `origin`.
  SamplePoints(const Point& origin, unsigned variables);

  const std::vector<Point>& points() const { return points_; }

  // The polynomial that has `value_at(i)` at each point `i`, if there is one.
  std::optional<Polynomial> Fit(const std::function<int64_t(size_t)>& value_at) const;

 private:
  std::vector<unsigned> corners_;  // For each point of the cube, the variables that have moved.
  std::vector<Point> points_;
};

constexpr bool HasVariable(unsigned set, int variable) { return (set >> variable & 1) != 0; }

}  // namespace bitlathe
