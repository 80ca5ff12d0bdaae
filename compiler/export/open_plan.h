// A plan whose sizes are functions of the open extents.
#pragma once

#include <span>
#include <variant>
#include <vector>

#include "compiler/export/polynomial.h"
#include "compiler/lower/plan.h"

namespace bitlathe {

struct OpenLaunch {
  Kernel kernel;
  bool transposes;
  bool is_streamed;                   // At large sizes.
  std::vector<int> buffers;           // For each stream.
  std::vector<Polynomial> arguments;  // By the kernel's slots. A start is relative to its buffer.
};

struct OpenTopK {
  int values;
  int positions;
  std::optional<int> elements;
  DType dtype;
  bool largest;
  Polynomial rows;
  Polynomial length;
  Polynomial k;
};

struct OpenPlan {
  std::vector<Buffer> buffers;  // Their shapes are those of one sample.
  std::vector<std::variant<OpenLaunch, OpenTopK>> steps;
  std::vector<Polynomial> scratch_offsets;  // By buffer, for the temporaries.
  Polynomial scratch_bytes;
  // Its kernels can run wherever none of these is negative.
  std::vector<Polynomial> guards;

  // From one plan for each of the points, which may differ only in sizes.
  static StatusOr<OpenPlan> Fit(const SamplePoints& points, std::span<const Plan> plans);
};

}  // namespace bitlathe
