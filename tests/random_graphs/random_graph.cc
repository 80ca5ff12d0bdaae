#include "tests/random_graphs/random_graph.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <random>
#include <string>
#include <utility>

#include "compiler/eval/evaluate.h"
#include "tests/random_graphs/by_definition.h"

namespace bitlathe {
namespace {

constexpr int64_t kMaxElements = 400;

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  RandomGraph Run() && {
    // A graph leans towards one family of operations, so that they meet each other.
    constexpr std::array kSteps = {&Generator::Compute, &Generator::Convert,  &Generator::Slice,
                                   &Generator::Regroup, &Generator::Join,     &Generator::Assign,
                                   &Generator::LookUp,  &Generator::Summarize};
    const int64_t favourite = Below(2) == 0 ? 0 : Below(kSteps.size());
    Shape shape(Below(4));
    for (int64_t& extent : shape) extent = Below(30) == 0 ? 0 : Pick(std::array{1, 2, 3, 4, 4, 6, 7});
    if (shape.size() == 1) shape[0] *= 1 + Below(8);
    pool_.push_back(Leaf({AnyType(), shape}));
    for (int64_t steps = 1 + Below(16); steps > 0; --steps) {
      const NodeId from = Below(4) == 0 ? Pick(pool_) : pool_.back();
      const NodeId made = (this->*kSteps[Below(2) == 0 ? favourite : Below(kSteps.size())])(from);
      if (graph_[made].type.element_count() <= kMaxElements && graph_[made].type.rank() <= 5)
        pool_.push_back(made);
    }
    graph_.AddOutput("last", pool_.back());
    if (Below(3) == 0) graph_.AddOutput("other", Pick(pool_));
    Value(graph_.size() - 1);
    return {std::move(graph_), std::move(inputs_), std::move(values_)};
  }

 private:
  int64_t Below(uint64_t bound) { return static_cast<int64_t>(random_() % bound); }
  template <typename List>
  typename List::value_type Pick(const List& list) {
    return list[Below(list.size())];
  }
  DType AnyType() { return kAllDTypes[Below(3) == 0 ? Below(kAllDTypes.size()) : 1 + Below(8)]; }
  DType IntegerType() { return kAllDTypes[1 + Below(8)]; }

  Bits Element(DType type) {
    switch (Below(4)) {
      case 0: return Pick(EdgeValues(type));
      case 1: return random_() & AllOnes(type);
      default: return Evaluate(Op::kCast, type, DType::kInt64, std::array<Bits, 1>{random_() % 10});
    }
  }

  const Tensor& Value(NodeId id) {
    while (values_.size() <= id) {
      const Node& node = graph_[static_cast<NodeId>(values_.size())];
      values_.push_back(node.op == Op::kInput ? inputs_[node.as<InputAttrs>().index]
                                              : ValueByDefinition(node, values_));
    }
    return values_[id];
  }

  Tensor Filled(const Tensor& tensor) {
    for (int64_t i = 0; i < tensor.type().element_count(); ++i) {
      tensor.Set(i, Element(tensor.dtype()) * (tensor.dtype() == DType::kBool ? 1 + Below(255) : 1));
    }
    return tensor;
  }

  NodeId Input(const TensorType& type) {
    const int64_t gap = Pick(std::array{1, 1, 2, -1});
    const int64_t bytes = 2 * type.byte_size() + 16;
    const Tensor memory = Tensor::Allocate({DType::kUint8, {bytes}});
    std::byte* first = memory.data() + (gap < 0 ? bytes - 9 : 1);
    inputs_.push_back(
        Filled({type, RowMajorStrides(type.shape, gap * ByteSize(type.dtype)), first, memory.owner()}));
    return graph_.AddInput("in" + std::to_string(inputs_.size()), type);
  }

  NodeId Leaf(const TensorType& type) {
    const int64_t kind = Below(12);
    if (kind == 0) return graph_.Constant(Filled(Tensor::Allocate(type)));
    if (kind == 1 && IsInteger(type.dtype))
      return graph_.Reshape(graph_.Iota(type.dtype, type.element_count()), type.shape);
    if (kind < 5)
      return graph_.Cast(Input({Pick(std::array{DType::kUint8, DType::kInt8, AnyType()}), type.shape}),
                         type.dtype);
    return Input(type);
  }

  // Something of this type: a constant, an earlier value, or a new leaf that may be broadcast.
  NodeId Partner(const TensorType& type) {
    if (Below(5) < 2) return graph_.Splat(type.dtype, Element(type.dtype), type.shape);
    for (int tries = 0; tries < 3; ++tries) {
      const NodeId earlier = Pick(pool_);
      if (graph_[earlier].type.element_count() != type.element_count()) continue;
      return graph_.Cast(graph_.Reshape(earlier, type.shape), type.dtype);
    }
    TensorType smaller = type;
    if (type.rank() > 0 && Below(2) == 0) smaller.shape[Below(type.rank())] = 1;
    return graph_.Viewed(Leaf(smaller), View::Broadcast(smaller.shape, type.shape));
  }

  NodeId Compute(NodeId from) {
    const TensorType& type = graph_[from].type;
    const OpInfo* info = nullptr;
    do {
      info = &AllOps()[Below(AllOps().size())];
    } while (!IsElementwise(info->op) || info->type_rule == TypeRule::kChosen ||
             !Contains(info->operand_types, type.dtype) || (info->arity == 1 && Below(2) == 0));
    NodeIds operands = {from};
    if (info->arity > 1) operands.insert(operands.begin() + (Below(4) == 0 ? 0 : 1), Partner(type));
    const DType first_of_three = info->op == Op::kSelect ? DType::kBool : type.dtype;
    if (info->arity > 2) operands.insert(operands.begin(), Partner({first_of_three, type.shape}));
    return graph_.Elementwise(info->op, operands);
  }

  // Arithmetic may give any NaN, so one must not be seen as bits.
  NodeId WithoutNans(NodeId from) {
    const TensorType& type = graph_[from].type;
    if (!IsFloat(type.dtype)) return from;
    return graph_.Elementwise(Op::kSelect, {graph_.Elementwise(Op::kEq, {from, from}), from,
                                            graph_.Splat(type.dtype, 0, type.shape)});
  }

  NodeId Convert(NodeId from) {
    const TensorType& type = graph_[from].type;
    const DType to = AnyType();
    if (Below(3) > 0 || to == DType::kBool || type.dtype == DType::kBool) return graph_.Cast(from, to);
    if (ByteSize(to) == ByteSize(type.dtype)) return graph_.Bitcast(WithoutNans(from), to);
    if (type.byte_size() % ByteSize(to) != 0) return from;
    return graph_.Reinterpret(WithoutNans(from), {to, Factored(type.byte_size() / ByteSize(to))});
  }

  Shape Factored(int64_t count) {
    Shape shape = {count};
    for (int64_t tries = Below(5); tries > 0 && shape.size() < 4; --tries) {
      const int64_t factor = 1 + Below(6);
      const int64_t axis = Below(shape.size());
      if (shape[axis] % factor != 0) continue;
      shape[axis] /= factor;
      shape.insert(shape.begin() + axis + Below(2), factor);
    }
    return shape;
  }

  View Window(const Shape& shape) {
    View view = View::Identity(shape);
    for (View::Axis& axis : view.axes) {
      if (axis.count == 0 || Below(2) == 0) continue;
      axis.step = Pick(std::array{1, 1, 1, 2, 3, -1, -2});
      const int64_t start = Below(2) == 0 ? Below(axis.count) : (axis.step > 0 ? 0 : axis.count - 1);
      const int64_t most = (axis.step > 0 ? axis.count - 1 - start : start) / std::abs(axis.step) + 1;
      view.starts[axis.source] = start;
      axis.count = Below(2) == 0 ? most : (Below(40) == 0 ? 0 : 1 + Below(most));
    }
    return view;
  }

  NodeId Slice(NodeId from) {
    View view = Window(graph_[from].shape());
    if (view.axes.size() > 1 && Below(3) == 0)
      std::swap(view.axes[Below(view.axes.size())], view.axes.back());
    if (!view.axes.empty() && Below(4) == 0) {
      auto* dropped = view.axes.begin() + Below(view.axes.size());
      if (dropped->count > 0) view.axes.erase(dropped);
    }
    if (Below(4) == 0)
      view.axes.insert(view.axes.begin() + Below(view.axes.size() + 1), {View::kBroadcast, 0, 1 + Below(3)});
    return graph_.Viewed(from, view);
  }

  NodeId Regroup(NodeId from) { return graph_.Reshape(from, Factored(graph_[from].type.element_count())); }

  NodeId Join(NodeId from) {
    const TensorType& type = graph_[from].type;
    if (type.rank() == 0) return from;
    const auto axis = static_cast<int>(Below(type.rank()));
    NodeIds pieces;
    for (int64_t start = 0, count = 0; pieces.empty() || start < type.shape[axis]; start += count) {
      count = Below(type.shape[axis] - start + 1);
      const NodeId piece = graph_.Viewed(from, View::Slice(type.shape, axis, start, count));
      pieces.push_back(Below(5) == 0 ? Partner(graph_[piece].type) : piece);
    }
    if (Below(2) == 0) pieces = {from, Partner(type)};
    if (Below(4) == 0) std::ranges::reverse(pieces);
    return graph_.Concat(pieces, axis);
  }

  NodeIds Starts(int rank) {
    NodeIds starts;
    for (int axis = 0; axis < rank; ++axis) starts.push_back(Partner({DType::kInt64, {}}));
    return starts;
  }

  NodeId Assign(NodeId from) {
    const TensorType& type = graph_[from].type;
    const auto write = [&](NodeId base, const View& window) {
      NodeId update = Partner({type.dtype, window.shape()});
      if (Below(4) == 0 && !IsFloat(type.dtype))
        update = graph_.Elementwise(Op::kOr, {graph_.Viewed(base, window), update});
      return graph_.Update(base, update, window);
    };
    const View window = Window(type.shape);
    if (Below(5) == 0)
      return graph_.DynamicUpdate(from, Partner({type.dtype, window.shape()}), Starts(type.rank()));
    if (Below(2) == 0 || type.rank() == 0) return write(from, window);
    const auto axis = static_cast<int>(Below(type.rank()));
    const int64_t step = 2 + Below(2);
    for (int64_t start = 0; start < std::min(step, type.shape[axis]); ++start) {
      from = write(from,
                   View::Slice(type.shape, axis, start, (type.shape[axis] - start + step - 1) / step, step));
    }
    return from;
  }

  NodeId Checked(NodeId indices) {
    const Tensor value = Value(indices);
    RequireAttrs range{-Below(3), Below(12)};
    for (int64_t i = 0; i < value.type().element_count(); ++i) {
      const int64_t index = IntegerValue(value.dtype(), value.At(i));
      if (index < 0 && !IsSigned(value.dtype())) return indices;
      range = {std::min(range.low, index), std::max(range.high, index)};
    }
    return graph_.Require(indices, range);
  }

  NodeId LookUp(NodeId from) {
    const TensorType& type = graph_[from].type;
    if (IsInteger(type.dtype) && Below(5) == 0) return Checked(from);
    if (type.rank() == 0 || type.element_count() == 0 || Below(4) == 0) {
      return graph_.DynamicSlice(from, Starts(type.rank()), Window(type.shape).shape());
    }
    const auto axis = static_cast<int>(Below(type.rank()));
    TensorType picked{IntegerType(), type.shape};
    const int64_t count = picked.shape[axis] = 1 + Below(4);
    if (Below(2) == 0)
      return graph_.Gather(from, Below(2) == 0 ? Checked(Partner(picked)) : Partner(picked), axis);
    NodeId line = graph_.Viewed(graph_.Iota(picked.dtype, 300), View::Slice({300}, 0, Below(2), count));
    line = graph_.Elementwise(Pick(std::array{Op::kAdd, Op::kMul, Op::kSub}),
                              {graph_.Splat(picked.dtype, Below(4), {count}), line});
    View along = View::Broadcast({}, picked.shape);
    along.starts = {0};
    along.axes[axis] = {0, 1, count};
    return graph_.Gather(from, graph_.Viewed(line, along), axis);
  }

  Op Combiner(DType dtype) {
    while (true) {
      const Op combine =
          Pick(std::array{Op::kAdd, Op::kMul, Op::kMin, Op::kMax, Op::kAnd, Op::kOr, Op::kXor});
      if (Contains(Info(combine).operand_types, dtype)) return combine;
    }
  }

  // Mostly small enough to be within an axis.
  NodeId SmallIntegers(const Shape& shape) {
    const DType dtype = IntegerType();
    const NodeId any = Partner({dtype, shape});
    return Below(4) == 0 ? any : graph_.Elementwise(Op::kAnd, {any, graph_.Splat(dtype, 3, shape)});
  }

  NodeId Scatter(NodeId base) {
    TensorType updates = graph_[base].type;
    const auto axis = static_cast<int>(Below(updates.rank()));
    updates.shape[axis] = 1 + Below(6);
    const NodeId indices = SmallIntegers(updates.shape);
    const std::optional<Op> combine = Below(3) == 0 ? std::nullopt : std::optional(Combiner(updates.dtype));
    return graph_.Scatter(base, indices, Partner(updates), {combine, axis});
  }

  NodeId Positions(NodeId from) {
    const Shape flat = {graph_[from].type.element_count()};
    const NodeId counts =
        Below(2) == 0 ? graph_.Cast(graph_.Reshape(from, flat), DType::kBool) : SmallIntegers(flat);
    return graph_.Positions(counts, Below(2) == 0 ? DType::kInt32 : DType::kInt64,
                            Below(std::min<int64_t>(flat[0], 40) + 3));
  }

  NodeId Summarize(NodeId from) {
    const TensorType& type = graph_[from].type;
    const int64_t kind = type.rank() == 0 ? 3 : Below(7);
    if (kind == 0 && type.dtype != DType::kBool) {
      const Op combine = Combiner(type.dtype);
      return graph_.Scan(from, combine, static_cast<int>(Below(type.rank())));
    }
    if (kind == 1) return graph_.TopK(from, Below(type.shape.back() + 1), Below(2) == 0);
    if (kind == 5 && type.dtype != DType::kBool) return Scatter(from);
    if (kind == 6 && type.element_count() > 0) return Positions(from);
    if (kind == 2 && type.element_count() % 8 == 0) {
      return graph_.PackBits(graph_.Reshape(graph_.Cast(from, DType::kBool), {type.element_count() / 8, 8}));
    }
    const Op combine = Combiner(type.dtype);
    Dims axes;
    for (int axis = 0; axis < type.rank(); ++axis) {
      if (Below(2) == 0) axes.push_back(axis);
    }
    return graph_.Reduce(from, combine, axes);
  }

  std::mt19937_64 random_;
  Graph graph_;
  std::vector<Tensor> inputs_;
  std::vector<Tensor> values_;
  std::vector<NodeId> pool_;
};

}  // namespace

RandomGraph MakeRandomGraph(uint64_t seed) { return Generator(seed).Run(); }

int CaseCount(int quick) {
  const char* scale = std::getenv("BITLATHE_TEST_SCALE");
  return scale == nullptr ? quick : quick * std::stoi(scale);
}

std::vector<Bits> EdgeValues(DType type) {
  if (type == DType::kBool) return {0, 1};
  const Bits sign = SignBit(type);
  const Bits width = BitWidth(type);
  std::vector<Bits> values = {0,         1,        2,    3,        width - 1,         width,
                              sign >> 1, sign - 1, sign, sign + 1, AllOnes(type) - 2, AllOnes(type)};
  if (!IsFloat(type)) {
    for (Bits mask : {0x0F, 0x7F, 0xF0, 0xFF, 0xFFFF}) values.push_back(mask & AllOnes(type));
    return values;
  }
  const Bits infinity = ReductionStart(Op::kMin, type);
  values.insert(values.end(), {infinity - 1, infinity, infinity + 1, infinity | sign});
  for (double number : {0.5, 1.0, -1.0, 2.5, -3.0, 257.0}) {
    values.push_back(Evaluate(Op::kCast, type, DType::kFloat64, std::array{std::bit_cast<Bits>(number)}));
  }
  return values;
}

}  // namespace bitlathe
