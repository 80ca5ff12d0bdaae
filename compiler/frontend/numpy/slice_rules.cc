#include "compiler/frontend/numpy/slice_rules.h"

#include <algorithm>
#include <vector>

#include "compiler/frontend/number_log.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

int64_t FromEnd(int64_t bound, int64_t extent) {
  return Decided("the sign of an index", bound < 0) ? bound + extent : bound;
}

int64_t Clamped(int64_t bound, int64_t low, int64_t high) {
  if (Decided("whether a slice is cut short", bound < low)) return low;
  return Decided("whether a slice is cut short", bound > high) ? high : bound;
}

// How many steps from `start` fall short of `stop`. Both lie in [-1, extent].
int64_t StepCount(int64_t start, int64_t stop, int64_t step) {
  if (Decided("whether a slice is empty", step > 0 ? start >= stop : start <= stop)) return 0;
  return (stop - start + (step > 0 ? -1 : 1)) / step + 1;
}

void AppendPythonRange(View& view, int axis, int64_t extent, const Subscript& range) {
  const bool forwards = range.step > 0;
  const int64_t low = forwards ? 0 : -1;
  const int64_t high = low + extent;
  const auto resolve = [&](std::optional<int64_t> bound, int64_t if_omitted) {
    return bound ? Clamped(FromEnd(*bound, extent), low, high) : if_omitted;
  };
  const int64_t start = resolve(range.start, forwards ? low : high);
  const int64_t stop = resolve(range.stop, forwards ? high : low);
  view.starts[axis] = start;
  view.axes.push_back({axis, range.step, StepCount(start, stop, range.step)});
}

}  // namespace

StatusOr<View> BasicIndexView(const Shape& shape, std::span<const Subscript> subscripts) {
  const auto count = [&](Subscript::Kind kind) {
    return std::ranges::count(subscripts, kind, &Subscript::kind);
  };
  const int64_t named_axes = count(Subscript::kRange) + count(Subscript::kIndex);
  if (count(Subscript::kEllipsis) > 1) return InvalidArgument("an index may have only one ellipsis");
  if (named_axes > shape.size()) {
    return InvalidArgument("too many indices: {} for the shape {}", named_axes, ToString(shape));
  }
  View view{.starts = Dims(shape.size(), 0)};
  int axis = 0;
  const auto keep_whole = [&](size_t axes) {
    for (; axes > 0; --axes, ++axis) view.axes.push_back({axis, 1, shape[axis]});
  };
  for (const Subscript& subscript : subscripts) {
    switch (subscript.kind) {
      case Subscript::kEllipsis: keep_whole(shape.size() - named_axes); break;
      case Subscript::kNewAxis: view.axes.emplace_back(); break;
      case Subscript::kRange:
        if (subscript.step == 0) return InvalidArgument("a slice's step must not be 0");
        AppendPythonRange(view, axis, shape[axis], subscript);
        ++axis;
        break;
      case Subscript::kIndex: {
        const int64_t index = subscript.start.value_or(0);
        if (index < -shape[axis] || index >= shape[axis]) {
          return InvalidArgument("index {} is out of bounds for axis {} with size {}", index, axis,
                                 shape[axis]);
        }
        view.starts[axis] = FromEnd(index, shape[axis]);
        ++axis;
      }
    }
  }
  keep_whole(shape.size() - axis);
  BITLATHE_TRY(CheckShape(view.shape()));
  return view.Normalized();
}

StatusOr<View> OnnxSliceView(const Shape& shape, const Dims& starts, const Dims& ends, const Dims& axes,
                             const Dims& steps) {
  if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
    return InvalidArgument("starts, ends, axes and steps must have one length, not {}, {}, {} and {}",
                           starts.size(), ends.size(), axes.size(), steps.size());
  }
  BITLATHE_ASSIGN(const Dims normalized_axes, NormalizeAxes(axes, static_cast<int>(shape.size())));
  View view = View::Identity(shape);
  for (size_t i = 0; i < starts.size(); ++i) {
    if (steps[i] == 0) return InvalidArgument("a slice's step must not be 0");
    const auto axis = static_cast<int>(normalized_axes[i]);
    const int64_t extent = shape[axis];
    if (extent == 0) continue;
    // Unlike Python's, a backward start is clamped to 0, not to -1.
    const int64_t low = steps[i] > 0 ? 0 : -1;
    const int64_t start = Clamped(FromEnd(starts[i], extent), 0, low + extent);
    const int64_t end = Clamped(FromEnd(ends[i], extent), low, low + extent);
    view.starts[axis] = start;
    view.axes[axis] = {axis, steps[i], StepCount(start, end, steps[i])};
  }
  return view.Normalized();
}

StatusOr<View> StridedSliceView(const Shape& shape, const Dims& begin, const Dims& end, const Dims& strides,
                                const StridedSliceMasks& masks) {
  if (end.size() != begin.size() || strides.size() != begin.size()) {
    return InvalidArgument("begin, end and strides must have one length, not {}, {} and {}", begin.size(),
                           end.size(), strides.size());
  }
  std::vector<Subscript> subscripts;
  for (size_t i = 0; i < begin.size(); ++i) {
    const auto in = [i](uint64_t mask) { return i < 64 && (mask >> i & 1) != 0; };
    if (in(masks.ellipsis)) {
      subscripts.push_back({Subscript::kEllipsis});
    } else if (in(masks.new_axis)) {
      subscripts.push_back({Subscript::kNewAxis});
    } else if (in(masks.shrink_axis)) {
      if (strides[i] <= 0)
        return InvalidArgument("entry {} shrinks an axis, so its stride must be positive, not {}", i,
                               strides[i]);
      subscripts.push_back({Subscript::kIndex, begin[i]});
    } else {
      subscripts.push_back({Subscript::kRange, begin[i], end[i], strides[i]});
      if (in(masks.begin)) subscripts.back().start.reset();
      if (in(masks.end)) subscripts.back().stop.reset();
    }
  }
  return BasicIndexView(shape, subscripts);
}

StatusOr<View> BeginSizeView(const Shape& shape, const Dims& begin, const Dims& size) {
  if (begin.size() != shape.size() || size.size() != shape.size()) {
    return InvalidArgument("begin and size need one entry for each axis of {}, not {} and {}",
                           ToString(shape), begin.size(), size.size());
  }
  View view = View::Identity(shape);
  for (int axis = 0; axis < shape.size(); ++axis) {
    if (begin[axis] < 0 || begin[axis] > shape[axis] || size[axis] < -1 ||
        size[axis] > shape[axis] - begin[axis]) {
      return InvalidArgument(
          "begin {} and size {} do not fit axis {} with size {}: bl.slice neither wraps nor clamps",
          begin[axis], size[axis], axis, shape[axis]);
    }
    view.starts[axis] = begin[axis];
    view.axes[axis].count = size[axis] == -1 ? shape[axis] - begin[axis] : size[axis];
  }
  return view.Normalized();
}

}  // namespace bitlathe::frontend
