#include "tests/random_graphs/by_definition.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>
#include <vector>

#include "compiler/eval/evaluate.h"

namespace bitlathe {
namespace {

Dims IndexAt(const Shape& shape, int64_t position) {
  Dims index(shape.size());
  for (int axis = static_cast<int>(shape.size()) - 1; axis >= 0; position /= shape[axis--])
    index[axis] = position % shape[axis];
  return index;
}

int64_t PositionOf(const Shape& shape, const Dims& index) {
  int64_t position = 0;
  for (int axis = 0; axis < shape.size(); ++axis) position = position * shape[axis] + index[axis];
  return position;
}

Bits At(const Tensor& tensor, const Dims& index) { return tensor.At(PositionOf(tensor.shape(), index)); }

Dims Through(const View& view, const Dims& index) {
  Dims read = view.starts;
  for (int axis = 0; axis < index.size(); ++axis) {
    if (view.axes[axis].source != View::kBroadcast)
      read[view.axes[axis].source] += view.axes[axis].step * index[axis];
  }
  return read;
}

Bits Binary(Op op, DType type, Bits a, Bits b) { return Evaluate(op, type, type, std::array{a, b}); }

bool IsNan(DType type, Bits bits) {
  return IsFloat(type) && Evaluate(Op::kNe, DType::kBool, type, std::array{bits, bits}) != 0;
}

bool IsBelow(DType type, Bits a, Bits b) {
  if (type == DType::kBool) return a < b;
  return Evaluate(Op::kLt, DType::kBool, type, std::array{a, b}) != 0 || (IsNan(type, b) && !IsNan(type, a));
}

View DynamicWindow(const std::vector<Tensor>& operands, const Shape& lengths) {
  View window = View::Identity(lengths);
  for (int axis = 0; axis < lengths.size(); ++axis) {
    const auto start = static_cast<int64_t>(operands[operands.size() - lengths.size() + axis].At(0));
    window.starts[axis] = std::clamp<int64_t>(start, 0, operands[0].shape()[axis] - lengths[axis]);
  }
  return window;
}

// Of a node that overwrites or accumulates, this is the value that it begins with.
Bits ElementOf(const Node& node, const std::vector<Tensor>& operands, int64_t position) {
  Dims index = IndexAt(node.shape(), position);
  const DType type = node.dtype();
  switch (node.op) {
    case Op::kConstant: return node.as<ConstantAttrs>().value.At(position);
    case Op::kIota: return position;
    case Op::kView: return At(operands[0], Through(node.as<View>(), index));
    case Op::kDynamicSlice: return At(operands[0], Through(DynamicWindow(operands, node.shape()), index));
    case Op::kReshape:
    case Op::kRequire:
    case Op::kUpdate:
    case Op::kScatter:
    case Op::kDynamicUpdate: return operands[0].At(position);
    case Op::kReinterpret: return LoadBits(type, operands[0].RowMajor().data() + position * ByteSize(type));
    case Op::kPackBits: {
      Bits packed = 0;
      for (int bit = 0; bit < 8; ++bit) packed |= operands[0].At(8 * position + bit) << bit;
      return packed;
    }
    case Op::kConcat: {
      const int axis = node.as<AxisAttrs>().axis;
      const Tensor* piece = operands.data();
      while (index[axis] >= piece->shape()[axis]) index[axis] -= piece++->shape()[axis];
      return At(*piece, index);
    }
    case Op::kGather: {
      const int axis = node.as<AxisAttrs>().axis;
      const Bits bits = operands[1].At(position);
      const bool negative = IsSigned(operands[1].dtype()) && IntegerValue(operands[1].dtype(), bits) < 0;
      index[axis] = negative ? 0 : static_cast<int64_t>(std::min<Bits>(bits, operands[0].shape()[axis] - 1));
      return At(operands[0], index);
    }
    case Op::kReduce: return ReductionStart(node.as<ReduceAttrs>().combine, type);
    case Op::kScan: {
      const auto& [combine, axis] = node.as<ScanAttrs>();
      const int64_t last = std::exchange(index[axis], 0);
      Bits total = At(operands[0], index);
      while (++index[axis] <= last) total = Binary(combine, type, total, At(operands[0], index));
      return total;
    }
    case Op::kPositions:
      for (int64_t i = 0; i < operands[0].shape()[0]; ++i) {
        const int64_t count = std::max<int64_t>(IntegerValue(operands[0].dtype(), operands[0].At(i)), 0);
        if (position < count) return i;
        position -= count;
      }
      return 0;
    case Op::kTopK: {
      const Tensor& values = operands[0];
      std::vector<int64_t> order(values.shape().back());
      std::iota(order.begin(), order.end(), 0);
      const int64_t row = position / node.shape().back() * values.shape().back();
      const auto beats = [&](int64_t i, int64_t j) {
        if (node.as<TopKAttrs>().largest) std::swap(i, j);
        return IsBelow(values.dtype(), values.At(row + i), values.At(row + j));
      };
      std::ranges::sort(order, [&](int64_t i, int64_t j) { return i < j ? !beats(j, i) : beats(i, j); });
      return order[index.back()];
    }
    default: {
      absl::InlinedVector<Bits, 3> values;
      for (const Tensor& operand : operands) values.push_back(operand.At(position));
      return Evaluate(node.op, type, operands.back().dtype(), values);
    }
  }
}

}  // namespace

Tensor ValueByDefinition(const Node& node, std::span<const Tensor> earlier) {
  std::vector<Tensor> operands;
  for (NodeId operand : node.operands) operands.push_back(earlier[operand]);
  const Tensor value = Tensor::Allocate(node.type);
  for (int64_t i = 0; i < node.type.element_count(); ++i) value.Set(i, ElementOf(node, operands, i));

  if (node.op == Op::kUpdate || node.op == Op::kDynamicUpdate) {
    const Tensor& update = operands[1];
    const View window = node.op == Op::kUpdate ? node.as<View>() : DynamicWindow(operands, update.shape());
    for (int64_t i = 0; i < update.type().element_count(); ++i) {
      value.Set(PositionOf(node.shape(), Through(window, IndexAt(update.shape(), i))), update.At(i));
    }
  }
  if (node.op == Op::kScatter) {
    const auto& [combine, axis] = node.as<ScatterAttrs>();
    for (int64_t i = 0; i < operands[1].type().element_count(); ++i) {
      Dims index = IndexAt(operands[1].shape(), i);
      index[axis] = IntegerValue(operands[1].dtype(), operands[1].At(i));
      if (index[axis] < 0 || index[axis] >= node.shape()[axis]) continue;
      const int64_t place = PositionOf(node.shape(), index);
      const Bits update = operands[2].At(i);
      value.Set(place, combine ? Binary(*combine, node.dtype(), value.At(place), update) : update);
    }
  }
  if (node.op == Op::kReduce) {
    const auto& [combine, axes] = node.as<ReduceAttrs>();
    for (int64_t i = 0; i < operands[0].type().element_count(); ++i) {
      Dims index = IndexAt(operands[0].shape(), i);
      for (int dropped = 0; dropped < axes.size(); ++dropped)
        index.erase(index.begin() + axes[dropped] - dropped);
      const int64_t total = PositionOf(node.shape(), index);
      value.Set(total, Binary(combine, node.dtype(), value.At(total), operands[0].At(i)));
    }
  }
  return value;
}

bool SameElements(const Tensor& a, const Tensor& b) {
  if (a.type() != b.type()) return false;
  for (int64_t i = 0; i < a.type().element_count(); ++i) {
    if (a.At(i) != b.At(i) && !(IsNan(a.dtype(), a.At(i)) && IsNan(a.dtype(), b.At(i)))) return false;
  }
  return true;
}

}  // namespace bitlathe
