#include "compiler/ir/graph.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "compiler/base/checkpoint.h"

namespace bitlathe {
namespace {

bool SameExceptAlong(Shape a, const Shape& b, int axis) {
  if (a.size() != b.size() || axis < 0 || axis >= a.size()) return false;
  a[axis] = b[axis];
  return a == b;
}

bool CanCombine(Op combine, DType dtype) {
  return HasTrait(combine, kAssociative) && Contains(Info(combine).operand_types, dtype);
}

Tensor WithCanonicalBools(const Tensor& value) {
  if (value.dtype() != DType::kBool) return value;
  Tensor canonical = Tensor::Allocate(value.type());
  std::transform(value.data(), value.data() + value.type().byte_size(), canonical.data(),
                 [](std::byte stored) { return std::byte{stored != std::byte{0}}; });
  return canonical;
}

}  // namespace

NodeId Graph::Add(Node node) {
  Checkpoint();  // Every front end and every pass comes this way.
  const OpInfo& info = Info(node.op);
  BITLATHE_CHECK(Validate(node.type).ok());
  BITLATHE_CHECK(info.arity == kVariadic || info.arity == node.operands.size());
  BITLATHE_CHECK(
      Contains(info.operand_types, node.operands.empty() ? node.dtype() : nodes_[node.operands[0]].dtype()));
  NodeIds& candidates = nodes_by_hash_[Hash(node)];
  for (NodeId candidate : candidates) {
    if (nodes_[candidate] == node) return candidate;
  }
  candidates.push_back(size());
  nodes_.push_back(std::move(node));
  return candidates.back();
}

NodeId Graph::AddInput(std::string name, TensorType type) {
  const NodeId id = Add({Op::kInput, std::move(type), {}, InputAttrs{static_cast<int>(inputs_.size())}});
  inputs_.push_back({std::move(name), id});
  return id;
}

void Graph::AddOutput(std::string name, NodeId node) { outputs_.push_back({std::move(name), node}); }

NodeId Graph::Constant(const Tensor& value) {
  return Add({Op::kConstant, value.type(), {}, ConstantAttrs{WithCanonicalBools(value.RowMajor())}});
}

NodeId Graph::Splat(DType dtype, Bits bits, const Shape& shape) {
  const NodeId scalar = Constant(Tensor::Scalar(dtype, bits & AllOnes(dtype)));
  return shape.empty() ? scalar : Viewed(scalar, View::Broadcast({}, shape));
}

NodeId Graph::Iota(DType dtype, int64_t count) { return Add({Op::kIota, {dtype, {count}}}); }

NodeId Graph::Elementwise(Op op, NodeIds operands) {
  const TypeRule rule = Info(op).type_rule;
  BITLATHE_CHECK(IsElementwise(op) && rule != TypeRule::kChosen && !operands.empty());
  TensorType type = nodes_[operands.back()].type;
  for (int i = 0; i < operands.size(); ++i) {
    const Node& operand = nodes_[operands[i]];
    const bool is_condition = op == Op::kSelect && i == 0;
    BITLATHE_CHECK(operand.shape() == type.shape &&
                   operand.dtype() == (is_condition ? DType::kBool : type.dtype));
  }
  if (rule == TypeRule::kBool) type.dtype = DType::kBool;
  return Add({op, std::move(type), std::move(operands)});
}

NodeId Graph::Cast(NodeId source, DType dtype) {
  return Add({Op::kCast, {dtype, nodes_[source].shape()}, {source}});
}

NodeId Graph::Bitcast(NodeId source, DType dtype) {
  BITLATHE_CHECK(BitWidth(dtype) == BitWidth(nodes_[source].dtype()));
  return Add({Op::kBitcast, {dtype, nodes_[source].shape()}, {source}});
}

NodeId Graph::Viewed(NodeId source, const View& view) {
  BITLATHE_CHECK(view.Fits(nodes_[source].shape()));
  return Add({Op::kView, {nodes_[source].dtype(), view.shape()}, {source}, view.Normalized()});
}

NodeId Graph::Reshape(NodeId source, Shape shape) {
  BITLATHE_CHECK(ElementCount(shape) == nodes_[source].type.element_count());
  return Add({Op::kReshape, {nodes_[source].dtype(), std::move(shape)}, {source}});
}

NodeId Graph::Reinterpret(NodeId source, TensorType type) {
  const TensorType& from = nodes_[source].type;
  BITLATHE_CHECK(type.dtype != DType::kBool && ByteSize(type.dtype) != ByteSize(from.dtype));
  BITLATHE_CHECK(type.byte_size() == from.byte_size());
  return Add({Op::kReinterpret, std::move(type), {source}});
}

NodeId Graph::PackBits(NodeId bools) {
  Shape shape = nodes_[bools].shape();
  BITLATHE_CHECK(!shape.empty() && shape.back() == 8);
  shape.pop_back();
  return Add({Op::kPackBits, {DType::kUint8, std::move(shape)}, {bools}});
}

NodeId Graph::Concat(NodeIds pieces, int axis) {
  BITLATHE_CHECK(!pieces.empty());
  TensorType type = nodes_[pieces[0]].type;
  int64_t total = 0;
  for (NodeId id : pieces) {
    const Node& piece = nodes_[id];
    BITLATHE_CHECK(piece.dtype() == type.dtype && SameExceptAlong(piece.shape(), type.shape, axis));
    BITLATHE_CHECK(!__builtin_add_overflow(total, piece.shape()[axis], &total));
  }
  type.shape[axis] = total;
  return Add({Op::kConcat, std::move(type), std::move(pieces), AxisAttrs{axis}});
}

NodeId Graph::Update(NodeId base, NodeId update, const View& window) {
  const TensorType& type = nodes_[base].type;
  BITLATHE_CHECK(window.Fits(type.shape) && window.axes.size() == type.rank());
  for (int axis = 0; axis < type.rank(); ++axis) BITLATHE_CHECK(window.axes[axis].source == axis);
  BITLATHE_CHECK(nodes_[update].dtype() == type.dtype && nodes_[update].shape() == window.shape());
  return Add({Op::kUpdate, type, {base, update}, window.Normalized()});
}

void Graph::CheckWindow(NodeId source, std::span<const NodeId> starts, const Shape& lengths) const {
  const Shape& shape = nodes_[source].shape();
  BITLATHE_CHECK(starts.size() == shape.size() && lengths.size() == shape.size());
  for (int axis = 0; axis < shape.size(); ++axis) {
    const Node& start = nodes_[starts[axis]];
    BITLATHE_CHECK(start.dtype() == DType::kInt64 && start.shape().empty() && lengths[axis] <= shape[axis]);
  }
}

NodeId Graph::DynamicSlice(NodeId source, std::span<const NodeId> starts, Shape lengths) {
  CheckWindow(source, starts, lengths);
  NodeIds operands = {source};
  operands.insert(operands.end(), starts.begin(), starts.end());
  return Add({Op::kDynamicSlice, {nodes_[source].dtype(), std::move(lengths)}, std::move(operands)});
}

NodeId Graph::DynamicUpdate(NodeId base, NodeId update, std::span<const NodeId> starts) {
  CheckWindow(base, starts, nodes_[update].shape());
  BITLATHE_CHECK(nodes_[update].dtype() == nodes_[base].dtype());
  NodeIds operands = {base, update};
  operands.insert(operands.end(), starts.begin(), starts.end());
  return Add({Op::kDynamicUpdate, nodes_[base].type, std::move(operands)});
}

NodeId Graph::Gather(NodeId source, NodeId indices, int axis) {
  const Node& from = nodes_[source];
  const Node& at = nodes_[indices];
  BITLATHE_CHECK(IsInteger(at.dtype()) && SameExceptAlong(from.shape(), at.shape(), axis));
  BITLATHE_CHECK(from.shape()[axis] > 0 || at.type.element_count() == 0);
  return Add({Op::kGather, {from.dtype(), at.shape()}, {source, indices}, AxisAttrs{axis}});
}

NodeId Graph::Require(NodeId source, RequireAttrs range) {
  return Add({Op::kRequire, nodes_[source].type, {source}, std::move(range)});
}

NodeId Graph::Reduce(NodeId source, Op combine, Dims axes) {
  const TensorType& from = nodes_[source].type;
  BITLATHE_CHECK(CanCombine(combine, from.dtype));
  TensorType type{from.dtype};
  for (int axis = 0; axis < from.rank(); ++axis) {
    if (std::ranges::count(axes, axis) == 0) type.shape.push_back(from.shape[axis]);
  }
  BITLATHE_CHECK(std::ranges::is_sorted(axes) && type.rank() + axes.size() == from.rank());
  return Add({Op::kReduce, std::move(type), {source}, ReduceAttrs{combine, std::move(axes)}});
}

NodeId Graph::Scan(NodeId source, Op combine, int axis) {
  const TensorType& type = nodes_[source].type;
  BITLATHE_CHECK(axis >= 0 && axis < type.rank() && CanCombine(combine, type.dtype));
  return Add({Op::kScan, type, {source}, ScanAttrs{combine, axis}});
}

NodeId Graph::TopK(NodeId source, int64_t k, bool largest) {
  Shape shape = nodes_[source].shape();
  BITLATHE_CHECK(!shape.empty() && k <= shape.back());
  shape.back() = k;
  return Add({Op::kTopK, {DType::kInt64, std::move(shape)}, {source}, TopKAttrs{largest}});
}

NodeId Graph::Scatter(NodeId base, NodeId indices, NodeId updates, ScatterAttrs how) {
  const TensorType& type = nodes_[base].type;
  const Node& at = nodes_[indices];
  BITLATHE_CHECK(IsInteger(at.dtype()) && SameExceptAlong(type.shape, at.shape(), how.axis));
  BITLATHE_CHECK(nodes_[updates].dtype() == type.dtype && nodes_[updates].shape() == at.shape());
  BITLATHE_CHECK(at.type.element_count() > 0 || type.element_count() == 0);
  BITLATHE_CHECK(!how.combine || CanCombine(*how.combine, type.dtype));
  return Add({Op::kScatter, type, {base, indices, updates}, how});
}

NodeId Graph::Positions(NodeId counts, DType dtype, int64_t length) {
  const Shape& shape = nodes_[counts].shape();
  BITLATHE_CHECK(shape.size() == 1 && (shape[0] > 0 || length == 0));
  BITLATHE_CHECK(dtype == DType::kInt64 || (dtype == DType::kInt32 && shape[0] < SignBit(dtype)));
  return Add({Op::kPositions, {dtype, {length}}, {counts}});
}

NodeId Graph::Clone(const Node& original, NodeIds operands) {
  BITLATHE_CHECK(original.op != Op::kInput);
  return Add({original.op, original.type, std::move(operands), original.attrs});
}

std::optional<Bits> Graph::SplatValue(NodeId id) const {
  const Node& node = nodes_[id].op == Op::kView ? nodes_[nodes_[id].operands[0]] : nodes_[id];
  if (node.op != Op::kConstant || node.type.element_count() != 1) return std::nullopt;
  return node.as<ConstantAttrs>().value.At(0);
}

std::vector<bool> Graph::LiveNodes() const {
  std::vector<bool> live(size());
  for (const Port& output : outputs_) live[output.node] = true;
  for (NodeId check : checks_) live[check] = true;
  for (NodeId id = size() - 1; id >= 0; --id) {
    if (!live[id]) continue;
    for (NodeId operand : nodes_[id].operands) live[operand] = true;
  }
  return live;
}

}  // namespace bitlathe
