#include "compiler/frontend/numpy/float_sum.h"

#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

constexpr int64_t kLanes = 32;
constexpr int64_t kRun = 32;

// The first `groups * size` elements along `axis`, as [groups, size].
NodeId Grouped(Builder& graph, NodeId x, int axis, int64_t groups, int64_t size) {
  return graph.Shaped(graph.Slice(x, axis, 0, groups * size),
                      ReplaceAxis(graph.shape(x), axis, {groups, size}));
}

NodeId SumFrom(Builder& graph, NodeId x, int axis, int64_t start) {
  return graph.Reduce(graph.Slice(x, axis, start, graph.shape(x)[axis] - start), Op::kAdd, {axis});
}

NodeId SumRows(Builder& graph, NodeId rows, int axis) {
  const int64_t count = graph.shape(rows)[axis];
  if (count <= kRun) return SumFrom(graph, rows, axis, 0);
  const NodeId runs = graph.Reduce(Grouped(graph, rows, axis, count / kRun, kRun), Op::kAdd, {axis + 1});
  const NodeId total = SumRows(graph, runs, axis);
  return count % kRun == 0 ? total
                           : graph.Apply(Op::kAdd, {total, SumFrom(graph, rows, axis, count - count % kRun)});
}

NodeId SumLastAxis(Builder& graph, NodeId x) {
  const int axis = graph.rank(x) - 1;
  const int64_t count = graph.shape(x)[axis];
  const NodeId lanes = SumRows(graph, Grouped(graph, x, axis, count / kLanes, kLanes), axis);
  const NodeId total = SumFrom(graph, lanes, axis, 0);
  return count % kLanes == 0
             ? total
             : graph.Apply(Op::kAdd, {total, SumFrom(graph, x, axis, count - count % kLanes)});
}

}  // namespace

NodeId FloatSum(Builder& graph, NodeId x, const Dims& axes) {
  const DType dtype = graph.dtype(x);
  x = graph.Convert(x, Promote(dtype, DType::kFloat32));
  Dims order;
  Shape kept;
  int64_t count = 1;
  for (int axis = 0; axis < graph.rank(x); ++axis) {
    if (HasAxis(axes, axis)) {
      count *= graph.shape(x)[axis];
    } else {
      order.push_back(axis);
      kept.push_back(graph.shape(x)[axis]);
    }
  }
  if (count <= kLanes) return graph.Convert(graph.Reduce(x, Op::kAdd, axes), dtype);

  order.insert(order.end(), axes.begin(), axes.end());
  constexpr int kTreeAxes = 3;
  Shape flat = kept.size() + kTreeAxes <= kMaxRank ? kept : Shape{ElementCount(kept)};
  flat.push_back(count);
  const NodeId sum = SumLastAxis(graph, graph.Shaped(graph.Permute(x, order), flat));
  return graph.Convert(graph.Shaped(sum, kept), dtype);
}

}  // namespace bitlathe::frontend
