#include "compiler/frontend/message/node_reader.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <string>
#include <utility>

#include "bitlathe/v1/graph.pb.h"
#include "compiler/frontend/message/call_reader.h"
#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/rules.h"
#include "proto/convert.h"

namespace bitlathe::frontend {
namespace {

using Result = StatusOr<Value>;
using Subscripts = google::protobuf::RepeatedPtrField<v1::Subscript>;

// The enums carry NumPy's names: BINARY_OP_LEFT_SHIFT gives "left_shift".
std::string NumPyName(const std::string& enumerator) {
  return absl::AsciiStrToLower(enumerator.substr(enumerator.find('_', enumerator.find('_') + 1) + 1));
}

// An absent field reads as None, which is what NumPy's optional parameters take.
class NodeReader {
 public:
  NodeReader(Context& context, const NamedValues& named) : context_(context), named_(named) {}

  Result Read(const v1::Node& node, const std::shared_ptr<const void>& owner) {
    switch (node.operation_case()) {
      case v1::Node::kCall: return EvaluateCall(context_, node.call(), named_);
      case v1::Node::kConstant: return Read(node.constant(), owner);
      case v1::Node::kLiteral: return Read(node.literal());
      case v1::Node::kShape: return Read(node.shape());
      case v1::Node::kArange: return Read(node.arange());
      case v1::Node::kFull: return Read(node.full());
      case v1::Node::kUnary: return Read(node.unary());
      case v1::Node::kBinary: return Read(node.binary());
      case v1::Node::kWhere: return Read(node.where());
      case v1::Node::kClip: return Read(node.clip());
      case v1::Node::kRound: return Read(node.round());
      case v1::Node::kCast: return Read(node.cast());
      case v1::Node::kView: return Read(node.view());
      case v1::Node::kPackBits: return Read(node.pack_bits());
      case v1::Node::kUnpackBits: return Read(node.unpack_bits());
      case v1::Node::kIndex: return Read(node.index());
      case v1::Node::kAssign: return Read(node.assign());
      case v1::Node::kSplit: return Read(node.split());
      case v1::Node::kFlip: return Read(node.flip());
      case v1::Node::kRoll: return Read(node.roll());
      case v1::Node::kDynamicSlice: return Read(node.dynamic_slice());
      case v1::Node::kDynamicUpdateSlice: return Read(node.dynamic_update_slice());
      case v1::Node::kOnnxSlice: return Read(node.onnx_slice());
      case v1::Node::kStridedSlice: return Read(node.strided_slice());
      case v1::Node::kSlice: return Read(node.slice());
      case v1::Node::kReshape: return Read(node.reshape());
      case v1::Node::kTranspose: return Read(node.transpose());
      case v1::Node::kSwapAxes: return Read(node.swap_axes());
      case v1::Node::kMoveAxis: return Read(node.move_axis());
      case v1::Node::kSqueeze: return Read(node.squeeze());
      case v1::Node::kExpandDims: return Read(node.expand_dims());
      case v1::Node::kBroadcastTo: return Read(node.broadcast_to());
      case v1::Node::kTile: return Read(node.tile());
      case v1::Node::kRepeat: return Read(node.repeat());
      case v1::Node::kJoin: return Read(node.join());
      case v1::Node::kPad: return Read(node.pad());
      case v1::Node::kTake: return Read(node.take());
      case v1::Node::kTakeAlongAxis: return Read(node.take_along_axis());
      case v1::Node::kReduce: return Read(node.reduce());
      case v1::Node::kCumulativeSum: return Read(node.cumulative_sum());
      case v1::Node::kTopK: return Read(node.top_k());
      case v1::Node::OPERATION_NOT_SET: break;
    }
    BITLATHE_UNREACHABLE();
  }

 private:
  // Fields.

  Value Named(const std::string& name) const { return name.empty() ? Value() : named_.at(name); }

  Value Operand(const v1::Operand& operand) const {
    switch (operand.value_case()) {
      case v1::Operand::kNode: return Named(operand.node());
      case v1::Operand::kInteger: return operand.integer();
      case v1::Operand::kLargeInteger: return Int(operand.large_integer());
      case v1::Operand::kReal: return operand.real();
      case v1::Operand::kBoolean: return operand.boolean();
      case v1::Operand::VALUE_NOT_SET: break;
    }
    return None{};
  }

  Value List(const v1::IndexList& list, bool present = true) {
    if (!present) return None{};
    Values items(list.values().begin(), list.values().end());
    for (const v1::Operand& item : list.items()) items.push_back(Operand(item));
    if (!list.node().empty()) items.push_back(Named(list.node()));
    const bool is_vector =
        !list.node().empty() && items[0].array() != nullptr && items[0].array()->rank() > 0;
    return is_vector ? items[0] : context_.Tuple(std::move(items));
  }

  static Value Type(v1::DataType dtype) {
    return dtype == v1::DATA_TYPE_UNSPECIFIED ? Value() : ElementType{*FromMessage(dtype)};
  }

  template <typename Message>
  static Value Axis(const Message& message) {
    return message.has_axis() ? Value(message.axis()) : None{};
  }

  static Value Order(v1::BitOrder order) { return order == v1::BIT_ORDER_LITTLE ? "little" : "big"; }

  Value Index(const Subscripts& subscripts) {
    Values items;
    for (const v1::Subscript& item : subscripts) {
      if (item.has_range()) {
        const v1::Subscript::Range& range = item.range();
        items.emplace_back(context_.Collect(
            Collection::kSlice, {Operand(range.start()), Operand(range.stop()), Operand(range.step())}));
      } else {
        items.push_back(item.has_ellipsis() ? Value(Ellipsis{}) : Operand(item.at()));
      }
    }
    return context_.Tuple(std::move(items));
  }

  Result Run(std::string_view function, std::initializer_list<Value> positional) {
    return Invoke(context_, function, {positional});
  }

  Result RunInType(std::string_view function, Arguments arguments, v1::DataType dtype) {
    if (dtype != v1::DATA_TYPE_UNSPECIFIED) arguments.keywords.emplace_back("dtype", Type(dtype));
    return Invoke(context_, function, arguments);
  }

  // Making arrays.

  Result Read(const v1::Tensor& op, const std::shared_ptr<const void>& owner) {
    BITLATHE_ASSIGN(const Tensor value, BorrowFromMessage(op, owner));
    BITLATHE_TRY(CheckShape(value.shape()));
    return NewArray(context_, context_.graph.Constant(value));
  }

  Result Read(const v1::Literal& op) {
    if (!op.integers().empty() && !op.reals().empty())
      return InvalidArgument("set `integers` or `reals`, but not both");
    Values items(op.integers().begin(), op.integers().end());
    items.insert(items.end(), op.reals().begin(), op.reals().end());
    return Run("np.array", {context_.List(std::move(items)), Type(op.dtype())});
  }

  Result Read(const v1::ShapeOf& op) {
    if (op.has_axis()) return Run("np.size", {Named(op.x()), op.axis()});
    BITLATHE_ASSIGN(const Value shape, Run("np.shape", {Named(op.x())}));
    return Run("np.array", {shape, ElementType{DType::kInt64}});
  }

  Result Read(const v1::Arange& op) {
    return Run("np.arange", {Operand(op.start()), Operand(op.stop()), Operand(op.step()), Type(op.dtype())});
  }

  Result Read(const v1::Full& op) {
    if (op.like().empty()) return Run("np.full", {List(op.shape()), Operand(op.value()), Type(op.dtype())});
    return Invoke(context_, "np.full_like",
                  {{Named(op.like()), Operand(op.value()), Type(op.dtype())},
                   {{"shape", List(op.shape(), op.has_shape())}}});
  }

  // Elementwise, and bits.

  Result Read(const v1::Unary& op) {
    const std::string method = "." + NumPyName(UnaryOp_Name(op.op()));
    std::string function = IsInLibrary("np" + method) ? "np" + method : "bl" + method;
    if (!IsInLibrary(function)) function = method;
    return RunInType(function, {{Named(op.x())}}, op.dtype());
  }

  Result Read(const v1::Binary& op) {
    return RunInType("np." + NumPyName(BinaryOp_Name(op.op())), {{Operand(op.x()), Operand(op.y())}},
                     op.dtype());
  }

  Result Read(const v1::Where& op) {
    return Run("np.where", {Named(op.condition()), Operand(op.x()), Operand(op.y())});
  }
  Result Read(const v1::Clip& op) {
    return Run("np.clip", {Named(op.x()), Operand(op.min()), Operand(op.max())});
  }
  Result Read(const v1::Round& op) { return Run("np.round", {Named(op.x()), op.decimals()}); }
  Result Read(const v1::Cast& op) { return Run(".astype", {Named(op.x()), Type(op.dtype())}); }
  Result Read(const v1::View& op) { return Run(".view", {Named(op.x()), Type(op.dtype())}); }
  Result Read(const v1::PackBits& op) {
    return Run("np.packbits", {Named(op.x()), Axis(op), Order(op.bit_order())});
  }

  Result Read(const v1::UnpackBits& op) {
    return Run("np.unpackbits", {Named(op.x()), Axis(op), Operand(op.count()), Order(op.bit_order())});
  }

  // Slices.

  Result Read(const v1::Index& op) {
    return Run("operator.getitem", {Named(op.x()), Index(op.subscripts())});
  }

  Result Read(const v1::Assign& op) {
    return Run("operator.setitem", {Named(op.x()), Index(op.subscripts()), Operand(op.value())});
  }

  Result Read(const v1::Split& op) {
    switch (op.pieces_case()) {
      case v1::Split::kEqualSections: return Run("np.split", {Named(op.x()), op.equal_sections(), op.axis()});
      case v1::Split::kSections: return Run("np.array_split", {Named(op.x()), op.sections(), op.axis()});
      case v1::Split::kIndices: return Run("np.split", {Named(op.x()), List(op.indices()), op.axis()});
      default: return Run("bl.split", {Named(op.x()), List(op.sizes()), op.axis()});
    }
  }

  Result Read(const v1::Flip& op) { return Run("np.flip", {Named(op.x()), List(op.axes(), op.has_axes())}); }

  Result Read(const v1::Roll& op) {
    return Run("np.roll", {Named(op.x()), List(op.shifts()), List(op.axes(), op.has_axes())});
  }

  Result Read(const v1::DynamicSlice& op) {
    return Run("bl.dynamic_slice",
               {Named(op.x()), List(op.starts()), List(op.lengths()), List(op.strides(), op.has_strides())});
  }

  Result Read(const v1::DynamicUpdateSlice& op) {
    return Run("bl.dynamic_update_slice", {Named(op.x()), Named(op.update()), List(op.starts())});
  }

  Result Read(const v1::OnnxSlice& op) {
    return Run("bl.onnx_slice", {Named(op.x()), List(op.starts()), List(op.ends()),
                                 List(op.axes(), op.has_axes()), List(op.steps(), op.has_steps())});
  }

  Result Read(const v1::StridedSlice& op) {
    return Run("bl.strided_slice", {Named(op.x()), List(op.begin()), List(op.end()),
                                    List(op.strides(), op.has_strides()), op.begin_mask(), op.end_mask(),
                                    op.ellipsis_mask(), op.new_axis_mask(), op.shrink_axis_mask()});
  }

  Result Read(const v1::Slice& op) {
    return Run("bl.slice", {Named(op.x()), List(op.begin()), List(op.size())});
  }

  // Shapes.

  Result Read(const v1::Reshape& op) { return Run("np.reshape", {Named(op.x()), List(op.shape())}); }
  Result Read(const v1::Transpose& op) {
    return Run("np.transpose", {Named(op.x()), List(op.axes(), op.has_axes())});
  }
  Result Read(const v1::SwapAxes& op) { return Run("np.swapaxes", {Named(op.x()), op.first(), op.second()}); }
  Result Read(const v1::MoveAxis& op) {
    return Run("np.moveaxis", {Named(op.x()), List(op.source()), List(op.destination())});
  }
  Result Read(const v1::Squeeze& op) {
    return Run("np.squeeze", {Named(op.x()), List(op.axes(), op.has_axes())});
  }
  Result Read(const v1::ExpandDims& op) { return Run("np.expand_dims", {Named(op.x()), List(op.axes())}); }
  Result Read(const v1::BroadcastTo& op) { return Run("np.broadcast_to", {Named(op.x()), List(op.shape())}); }
  Result Read(const v1::Tile& op) { return Run("np.tile", {Named(op.x()), List(op.repeats())}); }
  Result Read(const v1::Repeat& op) {
    return Run("np.repeat", {Named(op.x()), List(op.repeats()), Axis(op)});
  }

  Result Read(const v1::Join& op) {
    Values pieces;
    for (const std::string& name : op.pieces()) pieces.push_back(Named(name));
    Arguments arguments{{context_.Tuple(std::move(pieces))}};
    if (op.axis() != 0) arguments.keywords.emplace_back("axis", op.axis());
    return Invoke(context_, "np." + NumPyName(JoinOp_Name(op.op())), arguments);
  }

  Result Read(const v1::Pad& op) {
    BITLATHE_ASSIGN(Dims before, ToIntegers(context_, List(op.before())));
    BITLATHE_ASSIGN(Dims after, ToIntegers(context_, List(op.after())));
    const size_t count = std::max({before.size(), after.size(), size_t{1}});
    for (Dims* side : {&before, &after}) {
      if (side->size() <= 1) *side = Dims(count, side->empty() ? 0 : side->front());
    }
    if (before.size() != after.size())
      return InvalidArgument("`before` has {} widths, but `after` has {}", before.size(), after.size());
    Values pairs;
    for (size_t axis = 0; axis < count; ++axis)
      pairs.push_back(context_.IntegerTuple({before[axis], after[axis]}));
    const std::string mode =
        op.mode() == v1::PAD_MODE_UNSPECIFIED ? "constant" : NumPyName(PadMode_Name(op.mode()));
    return Run("np.pad", {Named(op.x()), context_.Tuple(std::move(pairs)), std::string_view(mode),
                          Operand(op.value())});
  }

  // Look-ups and reductions.

  Result Read(const v1::Take& op) {
    const std::string mode =
        op.mode() == v1::INDEX_MODE_UNSPECIFIED ? "raise" : NumPyName(IndexMode_Name(op.mode()));
    return Run("np.take", {Named(op.x()), Operand(op.indices()), Axis(op), None{}, std::string_view(mode)});
  }

  Result Read(const v1::TakeAlongAxis& op) {
    return Run("np.take_along_axis", {Named(op.x()), Named(op.indices()), Axis(op)});
  }

  Result Read(const v1::Reduce& op) {
    std::string function = "np." + NumPyName(ReduceOp_Name(op.op()));
    if (IsInLibrary(function + ".reduce")) function += ".reduce";
    Value axes = List(op.axes(), op.has_axes());
    if (op.has_axes() && (op.op() == v1::REDUCE_OP_ARGMIN || op.op() == v1::REDUCE_OP_ARGMAX)) {
      BITLATHE_ASSIGN(const Dims listed, ToIntegers(context_, axes));
      if (listed.size() != 1) return InvalidArgument("{} takes one axis, not {}", function, ToString(listed));
      axes = listed.front();
    }
    return RunInType(function, {{Named(op.x()), axes}, {{"keepdims", op.keep_dims()}}}, op.dtype());
  }

  Result Read(const v1::CumulativeSum& op) {
    return Run("np.cumsum", {Named(op.x()), Axis(op), Type(op.dtype())});
  }

  Result Read(const v1::TopK& op) {
    return Run("bl.top_k", {Named(op.x()), Operand(op.k()), op.has_axis() ? op.axis() : -1, !op.smallest()});
  }

  Context& context_;
  const NamedValues& named_;
};

}  // namespace

StatusOr<Values> EvaluateNode(Context& context, const v1::Node& node, const NamedValues& named,
                              const std::shared_ptr<const void>& owner) {
  BITLATHE_ASSIGN(const Value result, NodeReader(context, named).Read(node, owner));
  Values results = result.sequence() != nullptr ? *result.sequence() : Values{result};
  for (Value& value : results) {
    if (!value.IsArray() && !value.IsNumber())
      return InvalidArgument("the result is {}, but a node holds only arrays and numbers", Describe(value));
    if (value.array() == nullptr || !value.array()->IsContiguous()) {
      BITLATHE_ASSIGN(value, RowMajorCopy(context, value));
    }
  }
  BITLATHE_TRY(context.Spend());
  return results;
}

}  // namespace bitlathe::frontend
