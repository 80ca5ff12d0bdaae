// Each node is computed once, in order, over its needed region alone. Its value is a tensor of that
// region's shape, which is dropped after its last use.
#include "compiler/eval/interpreter.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "compiler/analysis/needed_regions.h"
#include "compiler/base/checkpoint.h"
#include "compiler/eval/array_ops.h"
#include "compiler/eval/evaluate.h"
#include "compiler/eval/routines.h"
#include "compiler/eval/strided.h"

namespace bitlathe {
namespace {

// The part of an operand that its user needs. Without a region it is not needed and has no value.
struct Operand {
  std::optional<Region> region;
  Tensor value;

  Tensor Read(const View& view) const { return ViewOf(value, RelativeTo(region.value(), view)); }
};

using Operands = absl::InlinedVector<Operand, 3>;

// Reuses memory that nothing else refers to, so that a run of assignments copies its array once.
Tensor Writable(const Operand& base, const TensorType& type) {
  if (base.region && base.value.owner().use_count() == 1 && base.value.IsRowMajor()) return base.value;
  const Tensor copy = Tensor::Allocate(type);
  if (base.region) CopyElements(base.value, copy);
  return copy;
}

void WriteWindow(const Operand& piece, const View& window, const Region& region, const Tensor& result) {
  if (const std::optional<Overlap> overlap = FindOverlap(region, window)) {
    CopyElements(piece.Read(overlap->in_window), ViewOf(result, overlap->in_region));
  }
}

// The starts are the last operands.
View ClampedWindow(const Operands& operands, const Shape& whole, const Shape& lengths) {
  View window = View::Identity(lengths);
  const Operand* start = operands.end() - whole.size();
  for (int axis = 0; axis < whole.size(); ++axis) {
    const auto wanted = static_cast<int64_t>(start[axis].value.At(0));
    window.starts[axis] = std::clamp<int64_t>(wanted, 0, whole[axis] - lengths[axis]);
  }
  return window;
}

void WriteOutput(const Tensor& value, const Tensor& output) {
  CopyElements(value, output);
  if (output.dtype() != DType::kBool) return;
  const std::byte* bools = output.data();
  ArrayFunctionFor(Op::kCast, DType::kBool, DType::kBool)(&bools, output.data(),
                                                          output.type().element_count());
}

class Interpreter {
 public:
  Interpreter(const Graph& graph, std::span<const Tensor> inputs) : graph_(graph), inputs_(inputs) {}

  // The first roots are written to `outputs`.
  Status Run(std::span<const NodeId> roots, std::span<const Tensor> outputs) {
    needed_ = NeededRegions(graph_, roots);
    values_.resize(graph_.size());
    uses_left_.resize(graph_.size());
    for (NodeId root : roots) ++uses_left_[root];
    for (NodeId id = 0; id < graph_.size(); ++id) {
      if (!needed_[id]) continue;
      for (NodeId operand : graph_[id].operands) ++uses_left_[operand];
    }
    for (NodeId id = 0; id < graph_.size(); ++id) {
      const std::optional<Region>& region = needed_[id];
      if (!region) continue;
      Checkpoint();
      const Node& node = graph_[id];
      const Operands operands = TakeOperands(id, *region);
      if (node.op == Op::kRequire) BITLATHE_TRY(CheckRange(operands[0].value, node.as<RequireAttrs>()));
      values_[id] = Compute(node, *region, operands);
    }
    for (int i = 0; i < outputs.size(); ++i) {
      if (needed_[roots[i]]) WriteOutput(values_[roots[i]], outputs[i]);
    }
    return OkStatus();
  }

 private:
  Operands TakeOperands(NodeId id, const Region& region) {
    Operands operands;
    for (std::optional<Region>& read : RegionsOfOperands(graph_, id, region)) {
      const NodeId source = graph_[id].operands[operands.size()];
      Tensor value;
      if (read) value = ViewOf(values_[source], RelativeTo(needed_[source].value(), AsView(*read)));
      operands.push_back({std::move(read), std::move(value)});
      if (--uses_left_[source] == 0) values_[source] = {};
    }
    return operands;
  }

  Tensor Compute(const Node& node, const Region& region, const Operands& operands) const {
    const TensorType type{node.dtype(), ShapeOf(region)};
    switch (node.op) {
      case Op::kInput: {
        const Tensor& input = inputs_[node.as<InputAttrs>().index];
        BITLATHE_CHECK(input.type() == node.type);
        return ViewOf(input, AsView(region));
      }
      case Op::kConstant: return ViewOf(node.as<ConstantAttrs>().value, AsView(region));
      case Op::kIota: return Progression(node.dtype(), region[0].start, region[0].step, region[0].count);
      case Op::kView: return operands[0].Read(node.as<View>().Then(AsView(region)));
      case Op::kReshape: return ReshapeOf(operands[0].value, type.shape);
      case Op::kReinterpret: {
        const Tensor bytes = operands[0].value.RowMajor();
        return {type, bytes.data(), bytes.owner()};
      }
      case Op::kPackBits: return PackBools(operands[0].value);
      case Op::kConcat: return Concatenate(node, region, operands);
      case Op::kUpdate: {
        const Tensor result = Writable(operands[0], type);
        WriteWindow(operands[1], node.as<View>(), region, result);
        return result;
      }
      case Op::kDynamicSlice: {
        const View window = ClampedWindow(operands, graph_[node.operands[0]].shape(), node.shape());
        return operands[0].Read(window.Then(AsView(region)));
      }
      case Op::kDynamicUpdate: {
        const Tensor result = Writable(operands[0], type);
        WriteWindow(operands[1], ClampedWindow(operands, node.shape(), graph_[node.operands[1]].shape()),
                    region, result);
        return result;
      }
      case Op::kGather:
        return GatherElements(operands[0].value, operands[1].value, node.as<AxisAttrs>().axis);
      case Op::kRequire: return operands[0].value;
      case Op::kReduce: {
        const auto& reduction = node.as<ReduceAttrs>();
        if (operands[0].region) return ReduceElements(operands[0].value, reduction);
        const Tensor start = Tensor::Scalar(node.dtype(), ReductionStart(reduction.combine, node.dtype()));
        return ViewOf(start, View::Broadcast({}, type.shape));
      }
      case Op::kScan: return ScanElements(operands[0].value, node.as<ScanAttrs>());
      default: {
        absl::InlinedVector<Tensor, 3> values;
        for (const Operand& operand : operands) values.push_back(operand.value);
        if (IsElementwise(node.op)) return MapElements(node.op, node.dtype(), values);
        const Tensor result = Tensor::Allocate(type);
        Helpers alone;
        RunRoutine(node, values, result, alone);
        return result;
      }
    }
  }

  Tensor Concatenate(const Node& node, const Region& region, const Operands& pieces) const {
    const Tensor result = Tensor::Allocate({node.dtype(), ShapeOf(region)});
    const int axis = node.as<AxisAttrs>().axis;
    int64_t offset = 0;
    for (int i = 0; i < pieces.size(); ++i) {
      const int64_t extent = graph_[node.operands[i]].shape()[axis];
      WriteWindow(pieces[i], View::Slice(node.shape(), axis, offset, extent), region, result);
      offset += extent;
    }
    return result;
  }

  const Graph& graph_;
  std::span<const Tensor> inputs_;
  std::vector<std::optional<Region>> needed_;
  std::vector<Tensor> values_;
  std::vector<int> uses_left_;
};

}  // namespace

Status Interpret(const Graph& graph, std::span<const Tensor> inputs, std::span<const Tensor> outputs) {
  BITLATHE_CHECK(inputs.size() == graph.inputs().size() && outputs.size() == graph.outputs().size());
  return Interpreter(graph, inputs).Run(RootNodes(graph), outputs);
}

StatusOr<Tensor> InterpretNode(const Graph& graph, NodeId node, std::span<const Tensor> inputs) {
  Tensor value = Tensor::Allocate(graph[node].type);
  BITLATHE_TRY(Interpreter(graph, inputs).Run({&node, 1}, {&value, 1}));
  return value;
}

}  // namespace bitlathe
