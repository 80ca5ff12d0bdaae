#include "compiler/analysis/needed_regions.h"

#include <algorithm>
#include <numeric>

#include "compiler/analysis/reshape_groups.h"

namespace bitlathe {
namespace {

Range Whole(int64_t extent) { return {0, 1, extent}; }

// The same elements on both sides of a reshape.
struct ReshapedRegion {
  Region from;
  Region to;
};

// Within a group, a region of both sides is a run of whole rows of both.
ReshapedRegion CoverReshape(const TensorType& from, const TensorType& to, const Region& region) {
  ReshapedRegion cover{WholeRegion(from.shape).value(), WholeRegion(to.shape).value()};
  for (const ReshapeGroup& group : ReshapeGroups(from, to)) {
    if (group.from.empty() || group.to.empty()) continue;
    const Range& rows = region[group.to[0]];
    if (group.from_pitch == group.to_pitch) {
      cover.from[group.from[0]] = cover.to[group.to[0]] = rows;
      continue;
    }
    const int64_t block = std::lcm(group.from_pitch, group.to_pitch);
    const int64_t begin = rows.start * group.to_pitch / block * block;
    const int64_t end = ((rows.last() + 1) * group.to_pitch + block - 1) / block * block;
    cover.from[group.from[0]] = Range::Between(begin / group.from_pitch, end / group.from_pitch - 1);
    cover.to[group.to[0]] = Range::Between(begin / group.to_pitch, end / group.to_pitch - 1);
  }
  return cover;
}

OperandRegions OfConcat(const Graph& graph, const Node& node, const Region& region) {
  const int axis = node.as<AxisAttrs>().axis;
  OperandRegions regions;
  int64_t offset = 0;
  for (NodeId piece : node.operands) {
    const int64_t extent = graph[piece].shape()[axis];
    const std::optional<Overlap> overlap =
        FindOverlap(region, View::Slice(node.shape(), axis, offset, extent));
    regions.push_back(overlap ? std::optional(RegionReadBy(overlap->in_window)) : std::nullopt);
    offset += extent;
  }
  return regions;
}

OperandRegions OfUpdate(const Node& node, const Region& region) {
  const std::optional<Overlap> overlap = FindOverlap(region, node.as<View>());
  if (!overlap) return {region, std::nullopt};
  const bool hides_base = overlap->in_region.shape() == ShapeOf(region);
  return {hides_base ? std::nullopt : std::optional(region), RegionReadBy(overlap->in_window)};
}

std::optional<Region> OfReduce(const Node& node, const Shape& source, const Region& region) {
  std::optional<Region> read = WholeRegion(source);
  const Range* kept = region.data();
  for (int axis = 0; read && axis < source.size(); ++axis) {
    if (!std::ranges::binary_search(node.as<ReduceAttrs>().axes, axis)) (*read)[axis] = *kept++;
  }
  return read;
}

}  // namespace

Region Computable(const Graph& graph, const Node& node, Region region) {
  switch (node.op) {
    case Op::kReshape:
    case Op::kReinterpret: return CoverReshape(graph[node.operands[0]].type, node.type, region).to;
    case Op::kScan: {
      Range& range = region[node.as<ScanAttrs>().axis];
      range = Range::Between(0, range.last());
      return region;
    }
    case Op::kScatter: {
      const int axis = node.as<ScatterAttrs>().axis;
      region[axis] = Whole(node.shape()[axis]);
      return region;
    }
    case Op::kPositions:
    case Op::kTopK: region.back() = Range::Between(0, region.back().last()); return region;
    default: return region;
  }
}

OperandRegions RegionsOfOperands(const Graph& graph, NodeId id, const Region& region) {
  const Node& node = graph[id];
  if (node.operands.empty()) return {};
  const TensorType& source = graph[node.operands[0]].type;
  Region read = region;
  OperandRegions regions(node.operands.size(), Region{});  // Right for the starts of a dynamic window.
  switch (node.op) {
    case Op::kView: return {RegionReadBy(node.as<View>().Then(AsView(region)))};
    case Op::kReshape:
    case Op::kReinterpret: return {CoverReshape(source, node.type, region).from};
    case Op::kPackBits: read.push_back(Whole(8)); return {read};
    case Op::kConcat: return OfConcat(graph, node, region);
    case Op::kUpdate: return OfUpdate(node, region);
    case Op::kDynamicSlice:
      for (int axis = 0; axis < read.size(); ++axis) {
        const int64_t slack = source.shape[axis] - node.shape()[axis];
        if (slack > 0) read[axis] = Range::Between(read[axis].start, read[axis].last() + slack);
      }
      regions[0] = read;
      return regions;
    case Op::kDynamicUpdate:
      regions[0] = region;
      regions[1] = WholeRegion(graph[node.operands[1]].shape());
      return regions;
    case Op::kGather: {
      const int axis = node.as<AxisAttrs>().axis;
      read[axis] = Whole(source.shape[axis]);
      return {read, region};
    }
    case Op::kReduce: return {OfReduce(node, source.shape, region)};
    case Op::kScatter: {
      const int axis = node.as<ScatterAttrs>().axis;
      read[axis] = Whole(graph[node.operands[1]].shape()[axis]);
      return {region, read, read};
    }
    case Op::kPositions:
    case Op::kTopK: read.back() = Whole(source.shape.back()); return {read};
    default: std::ranges::fill(regions, region); return regions;
  }
}

std::vector<std::optional<Region>> NeededRegions(const Graph& graph, std::span<const NodeId> roots) {
  std::vector<std::optional<Region>> needed(graph.size());
  for (NodeId root : roots) needed[root] = WholeRegion(graph[root].shape());
  for (NodeId id = graph.size() - 1; id >= 0; --id) {
    std::optional<Region>& region = needed[id];
    if (!region) continue;
    region = Computable(graph, graph[id], *region);
    const OperandRegions reads = RegionsOfOperands(graph, id, *region);
    for (int i = 0; i < reads.size(); ++i) {
      const std::optional<Region>& read = reads[i];
      std::optional<Region>& total = needed[graph[id].operands[i]];
      if (read) total = total ? Hull(*total, *read) : *read;
    }
  }
  return needed;
}

std::vector<NodeId> RootNodes(const Graph& graph) {
  std::vector<NodeId> roots;
  roots.reserve(graph.outputs().size());
  for (const Graph::Port& output : graph.outputs()) roots.push_back(output.node);
  roots.insert(roots.end(), graph.checks().begin(), graph.checks().end());
  return roots;
}

std::string DescribeInputRegions(const Graph& graph) {
  const std::vector<std::optional<Region>> needed = NeededRegions(graph, RootNodes(graph));
  std::string text;
  for (const Graph::Port& input : graph.inputs()) {
    const Shape& shape = graph[input.node].shape();
    if (const std::optional<Region>& region = needed[input.node]) {
      text += fmt::format("{}{} ({} of {} elements)\n", input.name, ToString(*region, shape),
                          ElementCount(ShapeOf(*region)), ElementCount(shape));
    } else {
      text += fmt::format("{} is not read\n", input.name);
    }
  }
  return text;
}

}  // namespace bitlathe
