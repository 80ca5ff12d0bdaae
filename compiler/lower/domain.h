// Answers questions about index arithmetic over a box of loops, at compile time.
//
// Kernels hold no index division and no branch. When an answer varies over the box, the domain
// says how to refine the box so that it stops varying, and lowering starts again on the pieces.
//
//   question        over       refinement
//   is i >= 30?     i < 100    cut into i < 30, and 30 + i for i < 70
//   what is i / 4?  i < 100    split into i = 4*g + k, for g < 25 and k < 4; the answer is then g
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <span>

#include "compiler/ir/view.h"
#include "compiler/lower/affine.h"

namespace bitlathe {

struct Loop {
  int64_t extent;
  bool reduced = false;

  bool operator==(const Loop&) const = default;
};
using Loops = absl::InlinedVector<Loop, 4>;

struct Refinement {
  enum class Kind : uint8_t {
    kCut,         // Into [0, amount) and the rest.
    kSplit,       // Into an outer loop and an inner one of `amount`, which divides the extent.
    kImpossible,  // The answer depends on run-time values.
  };
  Kind kind;
  Variable loop = 0;
  int64_t amount = 0;
};

class Domain {
 public:
  struct Range {
    int64_t min;
    int64_t max;
  };
  struct Division {
    Affine quotient;
    Affine remainder;
  };

  // Every extent is at least 2.
  explicit Domain(std::span<const Loop> loops) : loops_(loops) {}

  // A variable for a run-time value that lies in [0, max].
  Affine RunTimeVariable(int32_t expr, int64_t max);

  Range RangeOf(const Affine& value) const;

  // These return nothing if the box needs refining first.
  std::optional<bool> AtLeast(const Affine& value, int64_t bound);
  std::optional<Division> Divide(const Affine& value, int64_t divisor);
  // Where the element at a row-major position of the layout's shape lies.
  std::optional<Affine> Locate(const Affine& position, const Layout& layout);

  // Asks for a cut that brings the box nearer to lying on one side of `bound`. The value lies on both.
  std::nullopt_t NeedCutAt(const Affine& value, int64_t bound);

  // What the last question that went unanswered needs.
  const Refinement& needed() const { return needed_; }

 private:
  int64_t MaxOf(Variable variable) const;
  std::nullopt_t Need(Refinement refinement);

  std::span<const Loop> loops_;
  absl::flat_hash_map<Variable, int64_t> run_time_max_;
  Refinement needed_{Refinement::Kind::kImpossible};
};

}  // namespace bitlathe
