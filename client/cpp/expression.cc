#include "client/cpp/expression.h"

#include <algorithm>

#include "client/cpp/new_node.h"
#include "proto/convert.h"

namespace bitlathe::expr {
namespace {

v1::DataType TypeField(MaybeType dtype) { return dtype ? ToMessage(*dtype) : v1::DATA_TYPE_UNSPECIFIED; }

NewNode NewBinary(v1::BinaryOp which, const Operand& x, const Operand& y, MaybeType dtype) {
  const Operand& anchor = x.graph != nullptr ? x : y;
  NewNode node(anchor.graph, anchor.location);
  v1::Binary& op = *node->mutable_binary();
  op.set_op(which);
  node.Set(op, &v1::Binary::mutable_x, x);
  node.Set(op, &v1::Binary::mutable_y, y);
  op.set_dtype(TypeField(dtype));
  return node;
}

v1::Split& SplitAlong(NewNode& node, const Array& x, int axis) {
  v1::Split& op = node.On(&v1::Node::mutable_split, x);
  op.set_axis(axis);
  return op;
}

int LengthOf(const List& list) {
  return list.message.node().empty() ? list.message.values_size() + list.message.items_size() : 1;
}

Expr Join(v1::JoinOp which, const std::vector<Expr>& pieces, int axis, Location caller) {
  NewNode node(pieces.empty() ? nullptr : pieces.front().graph(), caller);
  v1::Join& op = *node->mutable_join();
  op.set_op(which);
  op.set_axis(axis);
  for (const Expr& piece : pieces) op.add_pieces(node.Name(piece));
  return node.Result();
}

MaybeList AsAxes(Axis axis) { return axis ? MaybeList{*axis} : MaybeList(std::nullopt); }

}  // namespace

Operand::Operand(const Expr& source, Location caller) : graph(source.graph()), location(caller) {
  message.set_node(source.name());
}

Operand::Operand(double real) { message.set_real(real); }

List::List(std::initializer_list<Operand> items) {
  const bool all_literal =
      std::ranges::all_of(items, [](const Operand& item) { return item.message.has_integer(); });
  for (const Operand& item : items) {
    if (all_literal) {
      message.add_values(item.message.integer());
    } else {
      *message.add_items() = item.message;
      graphs.push_back(item.graph);
    }
  }
}

List::List(const Dims& values) { message.mutable_values()->Add(values.begin(), values.end()); }

List::List(const Expr& vector) : graphs{vector.graph()} { message.set_node(vector.name()); }

Subscript::Subscript(int64_t index) { message.mutable_at()->set_integer(index); }

Subscript::Subscript(const Expr& indices) : graphs{indices.graph()} {
  message.mutable_at()->set_node(indices.name());
}

Subscript::Subscript(const Range& range) : graphs{range.start.graph, range.stop.graph, range.step.graph} {
  const auto is_set = [](const Operand& bound) {
    return bound.message.value_case() != v1::Operand::VALUE_NOT_SET;
  };
  v1::Subscript::Range& bounds = *message.mutable_range();
  if (is_set(range.start)) *bounds.mutable_start() = range.start.message;
  if (is_set(range.stop)) *bounds.mutable_stop() = range.stop.message;
  if (is_set(range.step)) *bounds.mutable_step() = range.step.message;
}

Subscript::Subscript(Marker marker) {
  if (marker == kNewAxis) {
    message.mutable_new_axis();
  } else {
    message.mutable_ellipsis();
  }
}

GraphBuilder::GraphBuilder() : graph_(std::make_shared<GraphState>()) {}

Expr GraphBuilder::Input(const std::string& name, MaybeType dtype) {
  v1::GraphInput& input = *graph_->message.add_inputs();
  input.set_name(name);
  input.set_dtype(TypeField(dtype));
  return {graph_, name};
}

Expr GraphBuilder::Input(const std::string& name, MaybeType dtype, const Shape& shape) {
  Expr input = Input(name, dtype);
  graph_->message.mutable_inputs()->rbegin()->mutable_shape()->mutable_extents()->Add(shape.begin(),
                                                                                      shape.end());
  return input;
}

void GraphBuilder::Output(const std::string& name, const Expr& value) {
  graph_->Admit(value.graph());
  v1::GraphOutput& output = *graph_->message.add_outputs();
  output.set_name(name);
  output.set_node(value.name());
}

StatusOr<v1::Graph> GraphBuilder::Build() const {
  BITLATHE_TRY(graph_->status);
  return graph_->message;
}

Expr GraphBuilder::Constant(const Tensor& value, Location caller) {
  NewNode node(graph_, caller);
  *node->mutable_constant() = ToMessage(value);
  return node.Result();
}

Expr GraphBuilder::Integers(const std::vector<int64_t>& values, MaybeType dtype, Location caller) {
  NewNode node(graph_, caller);
  node->mutable_literal()->set_dtype(ToMessage(dtype.value_or(DType::kInt64)));
  node->mutable_literal()->mutable_integers()->Add(values.begin(), values.end());
  return node.Result();
}

Expr GraphBuilder::Reals(const std::vector<double>& values, MaybeType dtype, Location caller) {
  NewNode node(graph_, caller);
  node->mutable_literal()->set_dtype(TypeField(dtype));
  node->mutable_literal()->mutable_reals()->Add(values.begin(), values.end());
  return node.Result();
}

Expr GraphBuilder::Arange(const Operand& start, const Operand& stop, const Operand& step, MaybeType dtype,
                          Location caller) {
  NewNode node(graph_, caller);
  v1::Arange& op = *node->mutable_arange();
  node.Set(op, &v1::Arange::mutable_start, start);
  node.Set(op, &v1::Arange::mutable_stop, stop);
  node.Set(op, &v1::Arange::mutable_step, step);
  op.set_dtype(TypeField(dtype));
  return node.Result();
}

Expr GraphBuilder::Full(const List& shape, const Operand& value, MaybeType dtype, Location caller) {
  NewNode node(graph_, caller);
  v1::Full& op = *node->mutable_full();
  node.Set(op, &v1::Full::mutable_shape, shape);
  node.Set(op, &v1::Full::mutable_value, value);
  op.set_dtype(TypeField(dtype));
  return node.Result();
}

Expr FullLike(const Array& x, const Operand& value, MaybeType dtype) {
  NewNode node(x);
  v1::Full& op = *node->mutable_full();
  op.set_like(x.expr.name());
  node.Set(op, &v1::Full::mutable_value, value);
  op.set_dtype(TypeField(dtype));
  return node.Result();
}

Expr Binary(v1::BinaryOp op, const Operand& x, const Operand& y, MaybeType dtype) {
  return NewBinary(op, x, y, dtype).Result();
}

std::pair<Expr, Expr> DivMod(const Operand& x, const Operand& y) {
  NewNode node = NewBinary(v1::BINARY_OP_DIVMOD, x, y, {});
  return {node.Result(), node.Result()};
}

Expr Where(const Array& condition, const Operand& x, const Operand& y) {
  NewNode node(condition);
  v1::Where& op = *node->mutable_where();
  op.set_condition(condition.expr.name());
  node.Set(op, &v1::Where::mutable_x, x);
  node.Set(op, &v1::Where::mutable_y, y);
  return node.Result();
}

Expr Expr::operator[](const Subscripts& subscripts) const {
  NewNode node(graph_, subscripts.location);
  node.Set(node.On(&v1::Node::mutable_index, *this), subscripts);
  return node.Result();
}

Expr ShapeOf(const Array& x) {
  NewNode node(x);
  node.On(&v1::Node::mutable_shape, x);
  return node.Result();
}

Expr Extent(const Array& x, int axis) {
  NewNode node(x);
  node.On(&v1::Node::mutable_shape, x).set_axis(axis);
  return node.Result();
}

Expr Unary(v1::UnaryOp op, const Array& x, MaybeType dtype) {
  NewNode node(x);
  v1::Unary& message = node.On(&v1::Node::mutable_unary, x);
  message.set_op(op);
  message.set_dtype(TypeField(dtype));
  return node.Result();
}

Expr Clip(const Array& x, const Operand& min, const Operand& max) {
  NewNode node(x);
  v1::Clip& op = node.On(&v1::Node::mutable_clip, x);
  node.Set(op, &v1::Clip::mutable_min, min);
  node.Set(op, &v1::Clip::mutable_max, max);
  return node.Result();
}

Expr Round(const Array& x, int decimals) {
  NewNode node(x);
  node.On(&v1::Node::mutable_round, x).set_decimals(decimals);
  return node.Result();
}

Expr AsType(const Array& x, DType dtype) {
  NewNode node(x);
  node.On(&v1::Node::mutable_cast, x).set_dtype(ToMessage(dtype));
  return node.Result();
}

Expr ViewAs(const Array& x, DType dtype) {
  NewNode node(x);
  node.On(&v1::Node::mutable_view, x).set_dtype(ToMessage(dtype));
  return node.Result();
}

Expr PackBits(const Array& x, Axis axis, v1::BitOrder order) {
  NewNode node(x);
  v1::PackBits& op = node.On(&v1::Node::mutable_pack_bits, x);
  if (axis) op.set_axis(*axis);
  op.set_bit_order(order);
  return node.Result();
}

Expr UnpackBits(const Array& x, Axis axis, const Operand& count, v1::BitOrder order) {
  NewNode node(x);
  v1::UnpackBits& op = node.On(&v1::Node::mutable_unpack_bits, x);
  if (axis) op.set_axis(*axis);
  node.Set(op, &v1::UnpackBits::mutable_count, count);
  op.set_bit_order(order);
  return node.Result();
}

Expr Assign(const Array& x, const Subscripts& subscripts, const Operand& value) {
  NewNode node(x);
  v1::Assign& op = node.On(&v1::Node::mutable_assign, x);
  node.Set(op, subscripts);
  node.Set(op, &v1::Assign::mutable_value, value);
  return node.Result();
}

Expr Flip(const Array& x, const MaybeList& axes) {
  NewNode node(x);
  node.Set(node.On(&v1::Node::mutable_flip, x), &v1::Flip::mutable_axes, axes);
  return node.Result();
}

Expr Roll(const Array& x, const List& shifts, const MaybeList& axes) {
  NewNode node(x);
  v1::Roll& op = node.On(&v1::Node::mutable_roll, x);
  node.Set(op, &v1::Roll::mutable_shifts, shifts);
  node.Set(op, &v1::Roll::mutable_axes, axes);
  return node.Result();
}

Expr DynamicSlice(const Array& x, const List& starts, const List& lengths, const MaybeList& strides) {
  NewNode node(x);
  v1::DynamicSlice& op = node.On(&v1::Node::mutable_dynamic_slice, x);
  node.Set(op, &v1::DynamicSlice::mutable_starts, starts);
  node.Set(op, &v1::DynamicSlice::mutable_lengths, lengths);
  node.Set(op, &v1::DynamicSlice::mutable_strides, strides);
  return node.Result();
}

Expr DynamicUpdateSlice(const Array& x, const Expr& update, const List& starts) {
  NewNode node(x);
  v1::DynamicUpdateSlice& op = node.On(&v1::Node::mutable_dynamic_update_slice, x);
  op.set_update(node.Name(update));
  node.Set(op, &v1::DynamicUpdateSlice::mutable_starts, starts);
  return node.Result();
}

Expr OnnxSlice(const Array& x, const List& starts, const List& ends, const MaybeList& axes,
               const MaybeList& steps) {
  NewNode node(x);
  v1::OnnxSlice& op = node.On(&v1::Node::mutable_onnx_slice, x);
  node.Set(op, &v1::OnnxSlice::mutable_starts, starts);
  node.Set(op, &v1::OnnxSlice::mutable_ends, ends);
  node.Set(op, &v1::OnnxSlice::mutable_axes, axes);
  node.Set(op, &v1::OnnxSlice::mutable_steps, steps);
  return node.Result();
}

Expr Slice(const Array& x, const List& begin, const List& size) {
  NewNode node(x);
  v1::Slice& op = node.On(&v1::Node::mutable_slice, x);
  node.Set(op, &v1::Slice::mutable_begin, begin);
  node.Set(op, &v1::Slice::mutable_size, size);
  return node.Result();
}

Expr StridedSlice(const Array& x, const List& begin, const List& end, const MaybeList& strides,
                  const SliceMasks& masks) {
  NewNode node(x);
  v1::StridedSlice& op = node.On(&v1::Node::mutable_strided_slice, x);
  node.Set(op, &v1::StridedSlice::mutable_begin, begin);
  node.Set(op, &v1::StridedSlice::mutable_end, end);
  node.Set(op, &v1::StridedSlice::mutable_strides, strides);
  op.set_begin_mask(masks.begin);
  op.set_end_mask(masks.end);
  op.set_ellipsis_mask(masks.ellipsis);
  op.set_new_axis_mask(masks.new_axis);
  op.set_shrink_axis_mask(masks.shrink_axis);
  return node.Result();
}

Expr Reshape(const Array& x, const List& shape) {
  NewNode node(x);
  node.Set(node.On(&v1::Node::mutable_reshape, x), &v1::Reshape::mutable_shape, shape);
  return node.Result();
}

Expr Transpose(const Array& x, const MaybeList& axes) {
  NewNode node(x);
  node.Set(node.On(&v1::Node::mutable_transpose, x), &v1::Transpose::mutable_axes, axes);
  return node.Result();
}

Expr SwapAxes(const Array& x, int first, int second) {
  NewNode node(x);
  v1::SwapAxes& op = node.On(&v1::Node::mutable_swap_axes, x);
  op.set_first(first);
  op.set_second(second);
  return node.Result();
}

Expr MoveAxis(const Array& x, const List& source, const List& destination) {
  NewNode node(x);
  v1::MoveAxis& op = node.On(&v1::Node::mutable_move_axis, x);
  node.Set(op, &v1::MoveAxis::mutable_source, source);
  node.Set(op, &v1::MoveAxis::mutable_destination, destination);
  return node.Result();
}

Expr Squeeze(const Array& x, const MaybeList& axes) {
  NewNode node(x);
  node.Set(node.On(&v1::Node::mutable_squeeze, x), &v1::Squeeze::mutable_axes, axes);
  return node.Result();
}

Expr ExpandDims(const Array& x, const List& axes) {
  NewNode node(x);
  node.Set(node.On(&v1::Node::mutable_expand_dims, x), &v1::ExpandDims::mutable_axes, axes);
  return node.Result();
}

Expr BroadcastTo(const Array& x, const List& shape) {
  NewNode node(x);
  node.Set(node.On(&v1::Node::mutable_broadcast_to, x), &v1::BroadcastTo::mutable_shape, shape);
  return node.Result();
}

Expr Tile(const Array& x, const List& repeats) {
  NewNode node(x);
  node.Set(node.On(&v1::Node::mutable_tile, x), &v1::Tile::mutable_repeats, repeats);
  return node.Result();
}

Expr Repeat(const Array& x, const List& repeats, Axis axis) {
  NewNode node(x);
  v1::Repeat& op = node.On(&v1::Node::mutable_repeat, x);
  node.Set(op, &v1::Repeat::mutable_repeats, repeats);
  if (axis) op.set_axis(*axis);
  return node.Result();
}

Expr Pad(const Array& x, const List& before, const List& after, v1::PadMode mode, const Operand& value) {
  NewNode node(x);
  v1::Pad& op = node.On(&v1::Node::mutable_pad, x);
  node.Set(op, &v1::Pad::mutable_before, before);
  node.Set(op, &v1::Pad::mutable_after, after);
  op.set_mode(mode);
  node.Set(op, &v1::Pad::mutable_value, value);
  return node.Result();
}

Expr Take(const Array& x, const Operand& indices, Axis axis, v1::IndexMode mode) {
  NewNode node(x);
  v1::Take& op = node.On(&v1::Node::mutable_take, x);
  node.Set(op, &v1::Take::mutable_indices, indices);
  if (axis) op.set_axis(*axis);
  op.set_mode(mode);
  return node.Result();
}

Expr TakeAlongAxis(const Array& x, const Expr& indices, Axis axis) {
  NewNode node(x);
  v1::TakeAlongAxis& op = node.On(&v1::Node::mutable_take_along_axis, x);
  op.set_indices(node.Name(indices));
  if (axis) op.set_axis(*axis);
  return node.Result();
}

Expr CumulativeSum(const Array& x, Axis axis, MaybeType dtype) {
  NewNode node(x);
  v1::CumulativeSum& op = node.On(&v1::Node::mutable_cumulative_sum, x);
  if (axis) op.set_axis(*axis);
  op.set_dtype(TypeField(dtype));
  return node.Result();
}

std::vector<Expr> Split(const Array& x, int sections, int axis) {
  NewNode node(x);
  SplitAlong(node, x, axis).set_equal_sections(sections);
  return node.Results(sections);
}

std::vector<Expr> ArraySplit(const Array& x, int sections, int axis) {
  NewNode node(x);
  SplitAlong(node, x, axis).set_sections(sections);
  return node.Results(sections);
}

std::vector<Expr> SplitAt(const Array& x, const List& indices, int axis, std::optional<int> pieces) {
  NewNode node(x);
  node.Set(SplitAlong(node, x, axis), &v1::Split::mutable_indices, indices);
  return node.Results(pieces.value_or(LengthOf(indices) + 1));
}

std::vector<Expr> SplitSizes(const Array& x, const List& sizes, int axis, std::optional<int> pieces) {
  NewNode node(x);
  node.Set(SplitAlong(node, x, axis), &v1::Split::mutable_sizes, sizes);
  return node.Results(pieces.value_or(LengthOf(sizes)));
}

Expr Concatenate(const std::vector<Expr>& pieces, int axis, Location caller) {
  return Join(v1::JOIN_OP_CONCATENATE, pieces, axis, caller);
}

Expr Stack(const std::vector<Expr>& pieces, int axis, Location caller) {
  return Join(v1::JOIN_OP_STACK, pieces, axis, caller);
}

Expr HStack(const std::vector<Expr>& pieces, Location caller) {
  return Join(v1::JOIN_OP_HSTACK, pieces, 0, caller);
}

Expr VStack(const std::vector<Expr>& pieces, Location caller) {
  return Join(v1::JOIN_OP_VSTACK, pieces, 0, caller);
}

Expr DStack(const std::vector<Expr>& pieces, Location caller) {
  return Join(v1::JOIN_OP_DSTACK, pieces, 0, caller);
}

Expr Reduce(v1::ReduceOp op, const Array& x, const MaybeList& axes, const ReduceOptions& options) {
  NewNode node(x);
  v1::Reduce& message = node.On(&v1::Node::mutable_reduce, x);
  message.set_op(op);
  node.Set(message, &v1::Reduce::mutable_axes, axes);
  message.set_keep_dims(options.keep_dims);
  message.set_dtype(TypeField(options.dtype));
  return node.Result();
}

Expr Sum(const Array& x, const MaybeList& axes, const ReduceOptions& options) {
  return Reduce(v1::REDUCE_OP_SUM, x, axes, options);
}

Expr Min(const Array& x, const MaybeList& axes, const ReduceOptions& options) {
  return Reduce(v1::REDUCE_OP_MIN, x, axes, options);
}

Expr Max(const Array& x, const MaybeList& axes, const ReduceOptions& options) {
  return Reduce(v1::REDUCE_OP_MAX, x, axes, options);
}

Expr Any(const Array& x, const MaybeList& axes, const ReduceOptions& options) {
  return Reduce(v1::REDUCE_OP_ANY, x, axes, options);
}

Expr All(const Array& x, const MaybeList& axes, const ReduceOptions& options) {
  return Reduce(v1::REDUCE_OP_ALL, x, axes, options);
}

Expr CountNonzero(const Array& x, const MaybeList& axes, const ReduceOptions& options) {
  return Reduce(v1::REDUCE_OP_COUNT_NONZERO, x, axes, options);
}

Expr ArgMin(const Array& x, Axis axis, const ReduceOptions& options) {
  return Reduce(v1::REDUCE_OP_ARGMIN, x, AsAxes(axis), options);
}

Expr ArgMax(const Array& x, Axis axis, const ReduceOptions& options) {
  return Reduce(v1::REDUCE_OP_ARGMAX, x, AsAxes(axis), options);
}

std::pair<Expr, Expr> TopK(const Array& x, const Operand& k, int axis, bool largest) {
  NewNode node(x);
  v1::TopK& op = node.On(&v1::Node::mutable_top_k, x);
  node.Set(op, &v1::TopK::mutable_k, k);
  op.set_axis(axis);
  op.set_smallest(!largest);
  return {node.Result(), node.Result()};
}

}  // namespace bitlathe::expr
