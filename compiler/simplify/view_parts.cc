#include "compiler/simplify/view_parts.h"

#include <algorithm>

namespace bitlathe {
namespace {

bool Expands(const View::Axis& axis) { return axis.source == View::kBroadcast || axis.count == 1; }

}  // namespace

View WithUnitAxesDetached(View view) {
  for (View::Axis& axis : view.axes) {
    if (axis.count == 1) axis = {};
  }
  return view;
}

bool IsIdentity(const View& view, const Shape& source) {
  if (view.axes.size() != source.size()) return false;
  for (int axis = 0; axis < source.size(); ++axis) {
    const View::Axis& read = view.axes[axis];
    if (read.count != source[axis] || (read.count > 1 && (read.source != axis || read.step != 1)))
      return false;
  }
  return true;
}

View Core(View view) {
  view.axes.erase(std::ranges::remove_if(view.axes, Expands).begin(), view.axes.end());
  return view;
}

View Expansion(const View& view) {
  View expansion;
  for (const View::Axis& axis : view.axes) {
    if (Expands(axis)) {
      expansion.axes.push_back({View::kBroadcast, 0, axis.count});
    } else {
      expansion.axes.push_back({static_cast<int>(expansion.starts.size()), 1, axis.count});
      expansion.starts.push_back(0);
    }
  }
  return expansion;
}

Shape WithoutUnitAxes(Shape shape) {
  shape.erase(std::ranges::remove(shape, 1).begin(), shape.end());
  return shape;
}

}  // namespace bitlathe
