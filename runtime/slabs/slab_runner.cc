#include "runtime/slabs/slab_runner.h"

#include <algorithm>
#include <utility>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/strided.h"

namespace bitlathe {
namespace {

// A larger constant is not copied into each slab's graph.
constexpr int64_t kMostCopiedBytes = 4096;
constexpr size_t kMostRecentGraphs = 8;

// How many elements of its last operand one element of the node may depend on.
int64_t Fan(const Graph& graph, const Node& node) {
  if (node.operands.empty() || node.type.element_count() == 0) return 1;
  const TensorType& source = graph[node.operands.back()].type;
  switch (node.op) {
    case Op::kReduce: return source.element_count() / node.type.element_count();
    case Op::kScan: return source.shape[node.as<ScanAttrs>().axis];
    case Op::kScatter: return source.shape[node.as<ScatterAttrs>().axis];
    case Op::kPositions:
    case Op::kTopK: return source.shape.back();
    default: return 1;
  }
}

// The nodes that need a pass of their own, in order.
std::vector<NodeId> LongNodes(const Graph& graph, int64_t slab_bytes) {
  std::vector<NodeId> found;
  const std::vector<bool> live = graph.LiveNodes();
  std::vector<double> reach(graph.size());  // The most bytes of any one value that an element depends on.
  for (NodeId id = 0; id < graph.size(); ++id) {
    const Node& node = graph[id];
    double behind = 0;
    for (const NodeId operand : node.operands) behind = std::max(behind, reach[operand]);
    const int64_t fan = Fan(graph, node);
    behind *= static_cast<double>(fan);
    const bool is_whole_sort = node.op == Op::kTopK && 2 * node.shape().back() > fan;
    const bool is_long = live[id] && fan > 1 && behind > static_cast<double>(slab_bytes) && !is_whole_sort;
    if (is_long) found.push_back(id);
    reach[id] = std::max<double>(is_long ? 0 : behind, ByteSize(node.dtype()));
  }
  return found;
}

// The run of up to `elements` that starts at `index` and is a box. It ends at a round count, so that slabs
// start at like places in a short period, and so have one graph.
Region BoxAt(const Region& whole, const Dims& index, int64_t elements) {
  Region box = whole;
  for (int axis = static_cast<int>(whole.size()) - 1; axis >= 0; --axis) {
    int64_t count = std::max<int64_t>(elements, 1);
    for (const int64_t round : {3840, 64}) {
      if (count < whole[axis].count && count >= 2 * round) count -= count % round;
    }
    box[axis] = {whole[axis].start + index[axis], 1, std::min(count, whole[axis].count - index[axis])};
    elements /= whole[axis].count;
  }
  return box;
}

std::vector<Excerpt> Excerpts(const NodeIds& nodes, const Region& region) {
  std::vector<Excerpt> excerpts;
  for (const NodeId node : nodes) excerpts.push_back({node, region});
  return excerpts;
}

}  // namespace

NodeId SlabRunner::Slab::Carry(const Tensor& value) {
  inputs.push_back(value);
  return graph.AddInput(std::to_string(inputs.size()), value.type());
}

SlabRunner::SlabRunner(Engine& engine, const Graph& graph, std::vector<Input> inputs, SlabOptions options,
                       CallReport& report)
    : engine_(engine),
      graph_(graph),
      options_(std::move(options)),
      report_(report),
      supplied_(graph.size()),
      values_(graph.size()) {
  for (size_t i = 0; i < inputs.size(); ++i) values_[graph.inputs()[i].node] = std::move(inputs[i]);
  for (NodeId id = 0; id < graph.size(); ++id) {
    supplied_[id] = graph[id].op == Op::kConstant && graph[id].type.byte_size() > kMostCopiedBytes;
    if (supplied_[id]) values_[id] = {graph[id].as<ConstantAttrs>().value};
  }
}

bool SlabRunner::NeedsPasses(const Graph& graph, int64_t slab_bytes) {
  return !graph.checks().empty() || !LongNodes(graph, slab_bytes).empty();
}

Status SlabRunner::RunPasses() {
  for (const NodeId id : LongNodes(graph_, options_.slab_bytes)) {
    const Node& node = graph_[id];
    auto pass = &SlabRunner::Reduce;
    if (node.op == Op::kScan) pass = &SlabRunner::Scan;
    if (node.op == Op::kScatter) pass = &SlabRunner::Scatter;
    if (node.op == Op::kPositions) pass = &SlabRunner::Positions;
    if (node.op == Op::kTopK) pass = &SlabRunner::TopK;
    BITLATHE_ASSIGN(values_[id].value, (this->*pass)(node));
    supplied_[id] = true;
  }
  for (const NodeId check : graph_.checks()) BITLATHE_TRY(Compute(check).status());
  return OkStatus();
}

Status SlabRunner::Stream(NodeId node, const std::optional<Range>& rows,
                          absl::FunctionRef<Status(const Tensor&)> sink) {
  std::optional<Region> whole = WholeRegion(graph_[node].shape());
  if (whole && rows) whole->front() = *rows;
  return ForEachSlab({node}, whole, [&](const Region& region) -> Status {
    const Slab slab = Cut({node}, region);
    BITLATHE_ASSIGN(const Tensors outputs, Run(slab, slab.values));
    return sink(outputs.front());
  });
}

StatusOr<Tensor> SlabRunner::Compute(NodeId node) {
  BITLATHE_ASSIGN(Tensor result, Allocate(graph_[node].type));
  BITLATHE_TRY(ForEachSlab({node}, WholeRegion(result.shape()), [&](const Region& region) {
    const Slab slab = Cut({node}, region);
    return RunInto(slab, slab.values.front(), ViewOf(result, AsView(region)));
  }));
  return result;
}

StatusOr<Tensor> SlabRunner::Allocate(const TensorType& type) const {
  return type.byte_size() > options_.slab_bytes ? options_.allocate(type) : engine_.pool().Allocate(type);
}

// A table that every slab reads whole is no reason for smaller slabs, so only what grows with them counts.
int64_t SlabRunner::ElementsOfSlab(const NodeIds& nodes, const Region& whole) const {
  const auto bytes_of_nodes = [&](const Dims& index, int64_t elements) {
    std::vector<double> bytes;
    for (const std::optional<Region>& region :
         RegionsOfCrop(graph_, supplied_, Excerpts(nodes, BoxAt(whole, index, elements)))) {
      const Node& node = graph_[static_cast<NodeId>(bytes.size())];
      const bool is_stored = region && node.op != Op::kView;
      bytes.push_back(is_stored ? static_cast<double>(ElementCount(ShapeOf(*region))) * ByteSize(node.dtype())
                                : 0);
    }
    return bytes;
  };
  int64_t elements = std::max<int64_t>(options_.slab_bytes / ByteSize(graph_[nodes.front()].dtype()), 1);
  Dims index(whole.size(), 0);
  for (const int64_t halves : {0, 1}) {
    if (!whole.empty()) index.front() = whole.front().count * halves / 2;
    const std::vector<double> least = bytes_of_nodes(index, 1);
    const auto grows_little = [&](double bytes, double at_least) {
      return bytes - at_least <= std::max(static_cast<double>(options_.slab_bytes), at_least);
    };
    while (elements > 1 && !std::ranges::equal(bytes_of_nodes(index, elements), least, grows_little))
      elements /= 2;
  }
  return elements;
}

Status SlabRunner::ForEachSlab(const NodeIds& nodes, const std::optional<Region>& whole, Visit visit) {
  if (!whole) return OkStatus();
  const Shape shape = ShapeOf(*whole);
  const Dims pitches = RowMajorStrides(shape);
  const int64_t total = ElementCount(shape);
  const int64_t elements = ElementsOfSlab(nodes, *whole);
  for (int64_t done = 0; done < total;) {
    Checkpoint();
    Dims index;
    for (size_t axis = 0; axis < shape.size(); ++axis) index.push_back(done / pitches[axis] % shape[axis]);
    const Region region = BoxAt(*whole, index, elements);
    BITLATHE_TRY(visit(region));
    done += ElementCount(ShapeOf(region));
    if (total > elements) options_.on_progress(static_cast<double>(done) / static_cast<double>(total));
  }
  return OkStatus();
}

SlabRunner::Slab SlabRunner::Cut(const NodeIds& nodes, const Region& region) const {
  Cropped crop = Crop(graph_, supplied_, Excerpts(nodes, region));
  Slab slab{std::move(crop.graph), std::move(crop.values)};
  for (auto& [id, part] : crop.inputs) {
    if (graph_[id].op == Op::kIota) {
      const DType dtype = graph_[id].dtype();
      slab.inputs.push_back(ReshapeOf(Tensor::Scalar(dtype, part.front().start & AllOnes(dtype)), {1}));
      continue;
    }
    const auto& [value, first_row] = values_[id];
    if (first_row > 0) part.front().start -= first_row;
    BITLATHE_CHECK(AsView(part).Fits(value.shape()));
    slab.inputs.push_back(ViewOf(value, AsView(part)));
  }
  return slab;
}

StatusOr<Tensors> SlabRunner::Run(Slab slab, const NodeIds& outputs) {
  for (const NodeId output : outputs)
    slab.graph.AddOutput(std::to_string(slab.graph.outputs().size()), output);
  std::vector<Dims> strides;
  for (const Tensor& input : slab.inputs) strides.push_back(input.strides());
  auto known = std::ranges::find_if(recent_, [&](const Recent& recent) {
    return recent.strides == strides && AreSameGraph(recent.graph, slab.graph);
  });
  if (known == recent_.end()) {
    if (recent_.size() == kMostRecentGraphs) recent_.erase(recent_.begin());
    auto program = std::make_shared<PreparedProgram>(
        Specialization{slab.graph}, Dims(),
        PipelineOptions{.input_strides = strides, .simplifies = options_.simplifies});
    known = recent_.insert(recent_.end(), {std::move(slab.graph), std::move(strides), std::move(program)});
  }
  const double earlier_seconds = report_.run_seconds;
  BITLATHE_ASSIGN(const Runnable runnable, engine_.Load(known->program, options_.strategy, report_));
  std::ranges::for_each(slab.inputs, std::cref(options_.before_reading));
  BITLATHE_ASSIGN(Tensors results, engine_.Run(runnable, {slab.inputs}, report_));
  std::ranges::for_each(slab.inputs, std::cref(options_.after_using));
  report_.run_seconds += earlier_seconds;
  return results;
}

Status SlabRunner::RunInto(Slab slab, NodeId output, const Tensor& place) {
  BITLATHE_ASSIGN(const Tensors results, Run(std::move(slab), {output}));
  CopyElements(results.front(), place);
  options_.after_using(place);
  return OkStatus();
}

}  // namespace bitlathe
