// For each operation that looks along a whole axis, what it carries from one slab of its operand to the next.
#include <algorithm>
#include <cstring>

#include "compiler/eval/strided.h"
#include "runtime/slabs/slab_runner.h"

namespace bitlathe {
namespace {

bool DependsOnOrder(Op combine, DType dtype) {
  return IsFloat(dtype) && (combine == Op::kAdd || combine == Op::kMul);
}

Tensor PartOf(const Tensor& whole, const Region& region) { return ViewOf(whole, AsView(region)); }

Region With(Region region, int axis, const Range& range) {
  region[axis] = range;
  return region;
}

NodeId Spread(Graph& graph, NodeId x, const Shape& shape) {
  return graph.Viewed(x, View::Broadcast(graph[x].shape(), shape));
}

// The terms of each total, after that total so far, one by one.
NodeId ReducedInOrder(Graph& graph, NodeId totals, NodeId terms, const ReduceAttrs& how) {
  const Shape kept = graph[totals].shape();
  const Shape shape = graph[terms].shape();
  auto axis = static_cast<int>(how.axes.front());
  if (how.axes.size() > 1) {
    Dims order;
    for (int64_t i = 0; i < std::ssize(shape); ++i) {
      if (!std::ranges::binary_search(how.axes, i)) order.push_back(i);
    }
    order.insert(order.end(), how.axes.begin(), how.axes.end());
    Shape rows = kept;
    rows.push_back(ElementCount(shape) / ElementCount(kept));
    terms = graph.Reshape(graph.Viewed(terms, View::Permute(shape, order)), rows);
    axis = static_cast<int>(kept.size());
  }
  Shape first = kept;
  first.insert(first.begin() + axis, 1);
  return graph.Reduce(graph.Concat({graph.Reshape(totals, first), terms}, axis), how.combine, {axis});
}

}  // namespace

StatusOr<Tensor> SlabRunner::Reduce(const Node& node) {
  const auto& how = node.as<ReduceAttrs>();
  BITLATHE_ASSIGN(Tensor totals, Allocate(node.type));
  const Tensor start = Tensor::Scalar(node.dtype(), ReductionStart(how.combine, node.dtype()));
  CopyElements(ViewOf(start, View::Broadcast({}, node.shape())), totals);
  BITLATHE_TRY(
      ForEachSlab(node.operands, WholeRegion(graph_[node.operands[0]].shape()), [&](const Region& region) {
        Region kept;
        for (int64_t axis = 0; axis < std::ssize(region); ++axis) {
          if (!std::ranges::binary_search(how.axes, axis)) kept.push_back(region[axis]);
        }
        Slab slab = Cut(node.operands, region);
        Graph& graph = slab.graph;
        const NodeId before = slab.Carry(PartOf(totals, kept));
        const NodeId after =
            DependsOnOrder(how.combine, node.dtype())
                ? ReducedInOrder(graph, before, slab.values[0], how)
                : graph.Elementwise(how.combine,
                                    {before, graph.Reduce(slab.values[0], how.combine, how.axes)});
        return RunInto(slab, after, PartOf(totals, kept));
      }));
  return totals;
}

StatusOr<Tensor> SlabRunner::Scan(const Node& node) {
  const auto& [combine, axis] = node.as<ScanAttrs>();
  BITLATHE_ASSIGN(Tensor totals, Allocate(node.type));
  BITLATHE_TRY(ForEachSlab(node.operands, WholeRegion(node.shape()), [&](const Region& region) {
    Slab slab = Cut(node.operands, region);
    Graph& graph = slab.graph;
    NodeId result = graph.Scan(slab.values[0], combine, axis);
    if (region[axis].start > 0) {
      const NodeId before = slab.Carry(PartOf(totals, With(region, axis, {region[axis].start - 1})));
      if (DependsOnOrder(combine, node.dtype())) {
        result = graph.Scan(graph.Concat({before, slab.values[0]}, axis), combine, axis);
        result = graph.Viewed(result, View::Slice(graph[result].shape(), axis, 1, region[axis].count));
      } else {
        result = graph.Elementwise(combine, {Spread(graph, before, ShapeOf(region)), result});
      }
    }
    return RunInto(slab, result, PartOf(totals, region));
  }));
  return totals;
}

StatusOr<Tensor> SlabRunner::Scatter(const Node& node) {
  const auto& how = node.as<ScatterAttrs>();
  BITLATHE_ASSIGN(Tensor result, Compute(node.operands[0]));
  const NodeIds operands = {node.operands[1], node.operands[2]};
  BITLATHE_TRY(ForEachSlab(operands, WholeRegion(graph_[operands[0]].shape()), [&](const Region& region) {
    const Tensor place = PartOf(result, With(region, how.axis, {0, 1, node.shape()[how.axis]}));
    Slab slab = Cut(operands, region);
    const NodeId after = slab.graph.Scatter(slab.Carry(place), slab.values[0], slab.values[1], how);
    return RunInto(slab, after, place);
  }));
  return result;
}

StatusOr<Tensor> SlabRunner::Positions(const Node& node) {
  const DType dtype = node.dtype();
  const int64_t length = node.shape()[0];
  BITLATHE_ASSIGN(Tensor positions, Allocate(node.type));
  int64_t written = 0;
  BITLATHE_TRY(ForEachSlab(
      node.operands, WholeRegion(graph_[node.operands[0]].shape()), [&](const Region& region) -> Status {
        Slab counting = Cut(node.operands, region);
        Slab slab = counting;
        Graph& graph = counting.graph;
        NodeId counts = graph.Cast(counting.values[0], DType::kInt64);
        for (const auto& [op, bound] : {std::pair{Op::kMax, int64_t{0}}, {Op::kMin, length}})
          counts = graph.Elementwise(op, {counts, graph.Splat(DType::kInt64, bound, ShapeOf(region))});
        const NodeId total = graph.Reduce(counts, Op::kAdd, {0});
        BITLATHE_ASSIGN(const Tensors sum, Run(counting, {total}));
        const int64_t count = std::min(static_cast<int64_t>(sum.front().At(0)), length - written);
        if (count == 0) return OkStatus();
        const NodeId first = Spread(slab.graph, slab.Carry(Tensor::Scalar(dtype, region[0].start)), {count});
        const NodeId found =
            slab.graph.Elementwise(Op::kAdd, {slab.graph.Positions(slab.values[0], dtype, count), first});
        return RunInto(slab, found, PartOf(positions, {{std::exchange(written, written + count), 1, count}}));
      }));
  std::memset(positions.data() + written * ByteSize(dtype), 0, (length - written) * ByteSize(dtype));
  return positions;
}

// The best so far come first, so they keep their ties.
StatusOr<Tensor> SlabRunner::TopK(const Node& node) {
  const Node& source = graph_[node.operands[0]];
  const int axis = node.type.rank() - 1;
  const int64_t k = node.shape().back();
  BITLATHE_ASSIGN(Tensor positions, Allocate(node.type));
  BITLATHE_ASSIGN(const Tensor values, Allocate({source.dtype(), node.shape()}));
  BITLATHE_TRY(ForEachSlab(node.operands, WholeRegion(source.shape()), [&](const Region& region) -> Status {
    Slab slab = Cut(node.operands, region);
    Graph& graph = slab.graph;
    const Shape shape = ShapeOf(region);
    const NodeId first = slab.Carry(Tensor::Scalar(DType::kInt64, region[axis].start));
    NodeId places = graph.Elementwise(
        Op::kAdd,
        {Spread(graph, graph.Iota(DType::kInt64, shape.back()), shape), Spread(graph, first, shape)});
    NodeId candidates = slab.values[0];
    if (const int64_t kept = std::min(k, region[axis].start); kept > 0) {
      const Region best = With(region, axis, {0, 1, kept});
      candidates = graph.Concat({slab.Carry(PartOf(values, best)), candidates}, axis);
      places = graph.Concat({slab.Carry(PartOf(positions, best)), places}, axis);
    }
    const Region best = With(region, axis, {0, 1, std::min(k, region[axis].last() + 1)});
    const NodeId order = graph.TopK(candidates, best[axis].count, node.as<TopKAttrs>().largest);
    const NodeIds outputs = {graph.Gather(candidates, order, axis), graph.Gather(places, order, axis)};
    BITLATHE_ASSIGN(const Tensors results, Run(slab, outputs));
    CopyElements(results[0], PartOf(values, best));
    CopyElements(results[1], PartOf(positions, best));
    return OkStatus();
  }));
  return positions;
}

}  // namespace bitlathe
