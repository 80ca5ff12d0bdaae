#include "compiler/simplify/strided.h"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <numeric>
#include <utility>

#include "compiler/analysis/layouts.h"
#include "compiler/analysis/region.h"
#include "compiler/simplify/view_parts.h"

namespace bitlathe {
namespace {

std::optional<NodeId> ReshapedView(Rewriter& rewriter, NodeId source, const Layout& layout) {
  std::optional<View> view = ViewReading(rewriter[source].shape(), layout);
  if (!view) view = ViewReading(rewriter[source].shape(), Coalesced(layout));
  if (!view) return std::nullopt;
  const bool reads_all = *view == Core(View::Identity(rewriter[source].shape()));
  return rewriter.Reshape(reads_all ? source : rewriter.Viewed(source, *view), layout.shape);
}

// A shape of `count` elements with an axis for each stride.
Shape ShapeWithStrides(int64_t count, Dims strides) {
  for (int64_t& stride : strides) stride = std::abs(stride);
  std::ranges::sort(strides, std::greater());
  strides.back() = 1;
  Shape shape;
  for (int64_t stride : strides) {
    const int64_t pitch = std::gcd(count, stride);
    shape.push_back(count / pitch);
    count = pitch;
  }
  return shape;
}

// Slices before the reshape as far as it can: to the elements that are read, or else to their rows.
std::optional<NodeId> ViewOfReshapedView(Rewriter& rewriter, NodeId source, const Layout& layout,
                                         const View& expansion) {
  const Shape shape = ShapeWithStrides(rewriter[source].type.element_count(), layout.strides);
  const std::optional<View> view = ViewReading(shape, layout);
  if (!view || view->shape() != layout.shape) return std::nullopt;
  const Region read = RegionReadBy(*view);
  const Region whole = WholeRegion(shape).value();
  Region rows = whole;
  rows[0] = Range::Between(read[0].start, read[0].last());
  for (const Region& kept : {read, rows, whole}) {
    if (const std::optional<NodeId> part =
            ReshapedView(rewriter, source, Layout::RowMajor(shape).Viewed(AsView(kept)))) {
      return rewriter.Viewed(*part, RelativeTo(kept, *view).Then(expansion));
    }
  }
  return std::nullopt;
}

}  // namespace

Strided AsStrided(const Rewriter& rewriter, NodeId id, int depth) {
  const Node& node = rewriter[id];
  if (depth > 0 && node.op == Op::kView) {
    const Strided inner = AsStrided(rewriter, node.operands[0], depth - 1);
    return {inner.source, inner.layout.Viewed(node.as<View>())};
  }
  if (depth > 0 && node.op == Op::kReshape) {
    const Strided inner = AsStrided(rewriter, node.operands[0], depth - 1);
    if (std::optional<Layout> layout = Reshaped(inner.layout, node.shape()))
      return {inner.source, *std::move(layout)};
    return {node.operands[0], Layout::RowMajor(node.shape())};
  }
  return {id, Layout::RowMajor(node.shape())};
}

std::optional<NodeId> Read(Rewriter& rewriter, const Strided& elements) {
  View varying = View::Identity(elements.layout.shape);
  for (View::Axis& axis : varying.axes) {
    if (elements.layout.strides[axis.source] == 0) axis = {View::kBroadcast, 0, axis.count};
  }
  const Layout core = elements.layout.Viewed(Core(varying));
  if (const std::optional<NodeId> result = ReshapedView(rewriter, elements.source, core)) {
    return rewriter.Viewed(*result, Expansion(varying));
  }
  return ViewOfReshapedView(rewriter, elements.source, core, Expansion(varying));
}

}  // namespace bitlathe
