// One plan, and the sizes for which it is proved.
#pragma once

#include <functional>
#include <vector>

#include "compiler/export/open_graph.h"
#include "compiler/export/open_plan.h"

namespace bitlathe {

// The sizes `start + period * k`, for `k` from `first` to `last`. Polynomials are in `k`.
struct Progression {
  int64_t start = 0;
  int64_t period = 0;  // 0 for the one size `start`.
  int64_t first = 0;
  int64_t last = 0;

  bool IsOpen() const { return period > 0; }
  int64_t At(int64_t k) const { return start + period * k; }
  auto operator<=>(const Progression&) const = default;
};

// One for each variable.
using Progressions = std::vector<Progression>;

struct Variant {
  struct Output {
    std::string name;
    DType dtype;
    std::vector<Polynomial> shape;
  };

  Progressions sizes;
  std::vector<Output> outputs;
  OpenPlan plan;
};

// Specialises the program for a size of each variable.
using Sampler = std::function<StatusOr<Sample>(std::span<const int64_t> sizes)>;

// Makes one plan for the largest of `sizes`, and raises each `first` to where its proof starts to hold.
StatusOr<Variant> MakeVariant(const Sampler& sampler, Progressions sizes);

}  // namespace bitlathe
