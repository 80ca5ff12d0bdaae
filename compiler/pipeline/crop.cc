#include "compiler/pipeline/crop.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/needed_regions.h"

namespace bitlathe {
namespace {

bool IsGiven(const Graph& graph, const Supplied& supplied, NodeId id) {
  return supplied[id] || graph[id].op == Op::kInput;
}

class Cropper {
 public:
  Cropper(const Graph& graph, const Supplied& supplied, std::span<const Excerpt> wanted)
      : from_(graph), regions_(RegionsOfCrop(graph, supplied, wanted)), copies_(graph.size()) {
    for (NodeId id = 0; id < graph.size(); ++id) {
      if (const std::optional<Region>& region = regions_[id])
        copies_[id] = IsGiven(graph, supplied, id) ? Input({id, *region}) : Build(id, *region);
    }
    for (const auto& [node, region] : wanted) result.values.push_back(Read(node, AsView(region)));
  }

  Cropped result;

 private:
  NodeId Input(Excerpt excerpt) {
    const TensorType type{from_[excerpt.node].dtype(), ShapeOf(excerpt.region)};
    result.inputs.push_back(std::move(excerpt));
    return to_.AddInput(std::to_string(result.inputs.size()), type);
  }

  // `view` is of the whole node.
  NodeId Read(NodeId id, const View& view) {
    const View relative = RelativeTo(regions_[id].value(), view);
    return relative == View::Identity(to_[copies_[id]].shape()) ? copies_[id]
                                                                : to_.Viewed(copies_[id], relative);
  }

  NodeId Build(NodeId id, const Region& region) {
    const Node& node = from_[id];
    const TensorType type{node.dtype(), ShapeOf(region)};
    if (node.op == Op::kConstant) return to_.Viewed(to_.Clone(node, {}), AsView(region));
    if (node.op == Op::kIota) return type == node.type ? to_.Clone(node, {}) : PartOfIota(id, region.front());
    if (node.op == Op::kView) return Read(node.operands[0], node.as<View>().Then(AsView(region)));
    if (node.op == Op::kUpdate) return Updated(id, region);

    NodeIds operands;
    const OperandRegions reads = RegionsOfOperands(from_, id, region);
    for (size_t i = 0; i < reads.size(); ++i) {
      if (const std::optional<Region>& read = reads[i])
        operands.push_back(Read(node.operands[i], AsView(*read)));
    }
    if (node.op == Op::kConcat)
      return operands.size() == 1 ? operands[0] : to_.Concat(operands, node.as<AxisAttrs>().axis);
    if (node.op == Op::kDynamicSlice) return Window(node, region, operands);
    if (node.op == Op::kReduce && operands.empty())
      return to_.Splat(type.dtype, ReductionStart(node.as<ReduceAttrs>().combine, type.dtype), type.shape);
    if (node.op == Op::kDynamicUpdate && !reads[1]) return operands[0];
    return to_.Clone({node.op, type, {}, node.attrs}, operands);
  }

  NodeId PartOfIota(NodeId id, const Range& range) {
    const DType dtype = from_[id].dtype();
    const NodeId first = to_.Viewed(Input({id, {{range.start}}}), View::Broadcast({1}, {range.count}));
    const NodeId step = to_.Splat(dtype, range.step & AllOnes(dtype), {range.count});
    return to_.Elementwise(Op::kAdd,
                           {to_.Elementwise(Op::kMul, {to_.Iota(dtype, range.count), step}), first});
  }

  NodeId Updated(NodeId id, const Region& region) {
    const Node& node = from_[id];
    const bool shows_base = RegionsOfOperands(from_, id, region)[0].has_value();
    const NodeId base =
        shows_base ? Read(node.operands[0], AsView(region)) : to_.Splat(node.dtype(), 0, ShapeOf(region));
    const std::optional<Overlap> overlap = FindOverlap(region, node.as<View>());
    return overlap ? to_.Update(base, Read(node.operands[1], overlap->in_window), overlap->in_region) : base;
  }

  // The source keeps all the room that the window has to move in, so the starts are clamped as before.
  NodeId Window(const Node& node, const Region& region, const NodeIds& operands) {
    View stepped = View::Identity(ShapeOf(region));
    Shape lengths = ShapeOf(region);
    for (size_t axis = 0; axis < region.size(); ++axis) {
      if (from_[node.operands[0]].shape()[axis] == node.shape()[axis]) continue;
      lengths[axis] = region[axis].last() - region[axis].start + 1;
      stepped.axes[axis].step = region[axis].step;
    }
    return to_.Viewed(to_.DynamicSlice(operands[0], std::span(operands).subspan(1), lengths), stepped);
  }

  const Graph& from_;
  Graph& to_ = result.graph;
  std::vector<std::optional<Region>> regions_;
  std::vector<NodeId> copies_;
};

}  // namespace

std::vector<std::optional<Region>> RegionsOfCrop(const Graph& graph, const Supplied& supplied,
                                                 std::span<const Excerpt> wanted) {
  std::vector<std::optional<Region>> regions(graph.size());
  const auto want = [&](NodeId id, const Region& region) {
    std::optional<Region>& total = regions[id];
    total = total ? Hull(*total, region) : region;
  };
  for (const auto& [node, region] : wanted) want(node, region);
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    std::optional<Region>& region = regions[id];
    if (!region || IsGiven(graph, supplied, id)) continue;
    const Node& node = graph[id];
    region =
        node.op == Op::kDynamicUpdate ? WholeRegion(node.shape()).value() : Computable(graph, node, *region);
    const OperandRegions reads = RegionsOfOperands(graph, id, *region);
    for (size_t i = 0; i < reads.size(); ++i) {
      if (const std::optional<Region>& read = reads[i]) want(node.operands[i], *read);
    }
  }
  return regions;
}

Cropped Crop(const Graph& graph, const Supplied& supplied, std::span<const Excerpt> wanted) {
  return std::move(Cropper(graph, supplied, wanted).result);
}

bool AreSameGraph(const Graph& a, const Graph& b) {
  if (a.size() != b.size() || a.checks() != b.checks()) return false;
  for (NodeId id = 0; id < a.size(); ++id) {
    if (a[id] != b[id]) return false;
  }
  return std::ranges::equal(a.outputs(), b.outputs(), {}, &Graph::Port::node, &Graph::Port::node);
}

}  // namespace bitlathe
