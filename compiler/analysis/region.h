// Strided boxes of indices.
#pragma once

#include <optional>
#include <string>

#include "compiler/ir/view.h"

namespace bitlathe {

// At least one index, in ascending order. The step of a single index is 1.
struct Range {
  int64_t start = 0;
  int64_t step = 1;
  int64_t count = 1;

  // The same indices as a progression whose step may be negative.
  static Range Ascending(int64_t start, int64_t step, int64_t count);
  static Range Between(int64_t first, int64_t last) { return {first, 1, last - first + 1}; }

  int64_t last() const { return start + step * (count - 1); }
  bool operator==(const Range&) const = default;
};

// One range for each axis. A region is never empty.
using Region = absl::InlinedVector<Range, 4>;

// Nothing for an empty shape.
std::optional<Region> WholeRegion(const Shape& shape);

Shape ShapeOf(const Region& region);

// The least region that holds both.
Region Hull(const Region& a, const Region& b);

std::optional<Region> Intersection(const Region& a, const Region& b);

// The view that reads a region from the whole tensor.
View AsView(const Region& region);

// What a view reads from its source, unless it is empty.
Region RegionReadBy(const View& view);

// Restates `view` for a source of which only `held` is stored. It reads nothing outside `held`.
View RelativeTo(const Region& held, View view);

// Where a region of an array meets a window that is written into that array.
struct Overlap {
  View in_region;
  View in_window;
};

std::optional<Overlap> FindOverlap(const Region& region, const View& window);

// In Python's notation: "[2:9:2, :]".
std::string ToString(const Region& region, const Shape& shape);

}  // namespace bitlathe
