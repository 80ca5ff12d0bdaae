// The Graph message, written through the C++ builder and by hand.
#include <google/protobuf/text_format.h>
#include <google/protobuf/util/json_util.h>
#include <gtest/gtest.h>

#include <set>

#include "client/cpp/expression.h"
#include "proto/convert.h"
#include "tests/frontend/harness.h"

namespace bitlathe::expr {
namespace {

using frontend::ExpectRefusal;
using frontend::Outcome;
using frontend::OutcomeOf;
using enum DType;
using google::protobuf::Message;

// A builder with the standard inputs.
struct Inputs {
  GraphBuilder g;
  Expr x = g.Input("x", kUint8, {-1, 3});
  Expr v = g.Input("v", kInt16);
  Expr r = g.Input("r");
  Expr i = g.Input("i");
  Expr n = g.Input("n", kInt64, {});
  Expr big = g.Input("big");
};

struct Case {
  std::vector<Expr> built;
  std::string_view text;
};

std::vector<Expr> Both(const std::pair<Expr, Expr>& pair) { return {pair.first, pair.second}; }

std::vector<Case> MakingCases(Inputs& inputs) {
  auto& [g, x, v, r, i, n, big] = inputs;
  return {
      {{g.Constant(frontend::TensorOf("np.float16([[1, 2]])"))}, "np.float16([[1, 2]])"},
      {{g.Integers({1, -2}), g.Integers({7}, kUint8), g.Reals({0.5})},
       "np.array([1, -2]), np.uint8([7]), np.array([0.5])"},
      {{ShapeOf(x), ShapeOf(n), x + Extent(x, -1)}, "np.array(x.shape), np.zeros(0, int), x + x.shape[-1]"},
      {{g.Arange({}, n), g.Arange(9, 1, -3, kInt8)}, "np.arange(n), np.arange(9, 1, -3, np.int8)"},
      {{g.Full({n, 1}, 2.5), g.Full({}, 3, kUint8), g.Full(i, true)},
       "np.full((n, 1), 2.5), np.uint8(3), np.full(i, True)"},
      {{FullLike(x, 7), FullLike(v, 1, kBfloat16)}, "np.full_like(x, 7), np.ones_like(v, bl.bfloat16)"},
  };
}

std::vector<Case> ElementwiseCases(Inputs& inputs) {
  auto& [g, x, v, r, i, n, big] = inputs;
  return {
      {{-v, +v, ~v, LogicalNot(r), Abs(v), Square(v), Sign(v)},
       "-v, +v, ~v, np.logical_not(r), abs(v), v * v, np.sign(v)"},
      {{Floor(r), Ceil(r), Trunc(r), Rint(r), Sqrt(r)},
       "np.floor(r), np.ceil(r), np.trunc(r), np.rint(r), np.sqrt(r)"},
      {{HasSignBit(r), IsNan(r), IsInf(1 / r), IsFinite(r)},
       "np.signbit(r), np.isnan(r), np.isinf(1 / r), np.isfinite(r)"},
      {{BitwiseCount(v), ByteSwap(v), CountOnes(v), ReverseBits(v)},
       "np.bitwise_count(v), v.byteswap(), bl.count_ones(v), bl.reverse_bits(v)"},
      {{LeadingZeros(x), TrailingZeros(x), FindFirstSet(x)},
       "bl.leading_zeros(x), bl.trailing_zeros(x), bl.find_first_set(x)"},
      {{x + 200, 7 - v, v * 1.5, v / 2, FloorDivide(v, 2), v % 4},
       "x + 200, 7 - v, v * 1.5, v / 2, v // 2, v % 4"},
      {{v & 6, v | 6, v ^ 6, v << 1, v >> 1, x + true}, "v & 6, v | 6, v ^ 6, v << 1, v >> 1, x + True"},
      {{v == 4, v != 4, v < 4, v <= 4, v > 4, v >= 4}, "v == 4, v != 4, v < 4, v <= 4, v > 4, v >= 4"},
      {{Power(v, 3), Power(2, i), Minimum(v, n), Maximum(v, 0), CopySign(2, r)},
       "v**3, 2**i, np.minimum(v, n), np.maximum(v, 0), np.copysign(2, r)"},
      {{LogicalAnd(i, n), LogicalOr(i, 0), LogicalXor(i, 1)},
       "np.logical_and(i, n), np.logical_or(i, 0), np.logical_xor(i, 1)"},
      {Both(DivMod(v, 4)), "divmod(v, 4)"},
      {{AsType(x, kUint64) + 0x9E3779B97F4A7C15U}, "x.astype(np.uint64) + 0x9E3779B97F4A7C15"},
      {{Binary(v1::BINARY_OP_ADD, x, x, kUint16), Unary(v1::UNARY_OP_SQRT, x, kFloat64)},
       "np.add(x, x, dtype=np.uint16), np.sqrt(x, dtype=float)"},
      {{Where(v < 0, 0.5, v), Clip(v, 0, 4), Clip(v, {}, 0), Round(v * 7, -1)},
       "np.where(v < 0, 0.5, v), v.clip(0, 4), v.clip(max=0), np.round(v * 7, -1)"},
      {{ViewAs(v, kUint8), PackBits(x), PackBits(x, 0, v1::BIT_ORDER_LITTLE)},
       "v.view(np.uint8), np.packbits(x), np.packbits(x, 0, 'little')"},
      {{UnpackBits(x), UnpackBits(x, 1, 11, v1::BIT_ORDER_LITTLE)},
       "np.unpackbits(x), np.unpackbits(x, 1, 11, 'little')"},
  };
}

std::vector<Case> SliceCases(Inputs& inputs) {
  auto& [g, x, v, r, i, n, big] = inputs;
  return {
      {{x[{kEllipsis, kNewAxis, Range({}, {}, -2)}], x[{0, n}], v[{i}], v[{Range(n, -1)}]},
       "x[..., None, ::-2], x[0, n], v[i], v[n:-1]"},
      {{Assign(x, {Range(), 1}, 9), Assign(x, {0}, x[{1}]), x},
       "a = x.copy(); b = x.copy(); a[:, 1] = 9; b[0] = x[1]\na, b, x"},
      {Split(x, 3, 1), "np.split(x, 3, 1)"},
      {ArraySplit(v, 4), "np.array_split(v, 4)"},
      {SplitAt(v, n), "np.split(v, [n])"},
      {SplitAt(v, i, 0, 3), "np.split(v, i)"},
      {SplitSizes(x, {1, 0, n}, -1), "bl.split(x, [1, 0, n], -1)"},
      {{Flip(x), Flip(x, {1}), Flip(x, {}), Roll(x, {1}), Roll(x, {1}, {1})},
       "np.flip(x), np.flip(x, 1), x, np.roll(x, 1), np.roll(x, 1, 1)"},
      {{DynamicSlice(x, {0, n}, {2, 2}), DynamicSlice(x, i, {1, 3}, {1, 2})},
       "bl.dynamic_slice(x, [0, n], [2, 2]), bl.dynamic_slice(x, i, [1, 3], [1, 2])"},
      {{DynamicUpdateSlice(v, i, {n})}, "bl.dynamic_update_slice(v, i, [n])"},
      {{OnnxSlice(x, {1}, {9}), OnnxSlice(x, {-9}, {-9}, {1}, {-1})}, "x[1:], x[:, :1]"},
      {{Slice(x, {1, 1}, {1, -1}), StridedSlice(v, {1}, {4})}, "x[1:, 1:], v[1:4]"},
      {{StridedSlice(x, {0, 0, 1}, {0, 0, 0}, {1, 1, 1}, {.ellipsis = 1, .new_axis = 2, .shrink_axis = 4})},
       "x[..., None, 1]"},
      {{StridedSlice(x, {1, 1}, {1, 1}, {1, 1}, {.begin = 1, .end = 2})}, "x[:1, 1:]"},
      {{Take(x, i), Take(x, 7, 1, v1::INDEX_MODE_WRAP), Take(i, v, 0, v1::INDEX_MODE_CLIP)},
       "x.take(i), x.take(7, 1, mode='wrap'), i.take(v, mode='clip')"},
      {{TakeAlongAxis(x, ExpandDims(i, {1}), 1), TakeAlongAxis(x, i, {})},
       "np.take_along_axis(x, i[:, None], 1), x.ravel()[i]"},
  };
}

std::vector<Case> ShapeCases(Inputs& inputs) {
  auto& [g, x, v, r, i, n, big] = inputs;
  const Expr cube = Reshape(v, {1, n, -1});
  return {
      {{cube, Ravel(x), Reshape(v, ShapeOf(x))}, "v.reshape(1, n, -1), x.ravel(), v.reshape(x.shape)"},
      {{Transpose(cube), Transpose(cube, {1, 2, 0}), SwapAxes(cube, 0, 1), MoveAxis(cube, {2}, {0})},
       "c = v.reshape(1, 2, 3)\nc.T, c.transpose(1, 2, 0), c.swapaxes(0, 1), np.moveaxis(c, 2, 0)"},
      {{Squeeze(cube), Squeeze(cube, {0}), ExpandDims(i, {0, 2})},
       "v.reshape(2, 3), v.reshape(2, 3), i[None, :, None]"},
      {{BroadcastTo(i, {2, 2}), Tile(i, {2, 3}), Repeat(x, {2}), Repeat(x, i, 0)},
       "np.broadcast_to(i, (2, 2)), np.tile(i, (2, 3)), x.repeat(2), x.repeat(i, 0)"},
      {{Concatenate({x, x}, 1), Stack({i, i}, -1), HStack({v, i}), VStack({i, i}), DStack({x, x})},
       "np.concatenate([x, x], 1), np.stack([i, i], -1), np.hstack([v, i]), np.vstack([i, i]), np.dstack([x, "
       "x])"},
      {{Pad(x, {1}, {0, 2}, v1::PAD_MODE_CONSTANT, 7), Pad(x, {}, i, v1::PAD_MODE_EDGE)},
       "np.pad(x, [(1, 0), (1, 2)], constant_values=7), np.pad(x, [(0, 2), (0, 0)], 'edge')"},
      {{Pad(v, {2}, {2}, v1::PAD_MODE_REFLECT), Pad(v, {2}, {2}, v1::PAD_MODE_WRAP),
        Pad(v, {2}, {2}, v1::PAD_MODE_SYMMETRIC)},
       "[np.pad(v, 2, mode) for mode in ('reflect', 'wrap', 'symmetric')]"},
  };
}

std::vector<Case> ReductionCases(Inputs& inputs) {
  auto& [g, x, v, r, i, n, big] = inputs;
  return {
      {{Sum(x), Sum(x, {1}, {true, kUint8}), Min(x, {0}), Max(x)},
       "x.sum(), x.sum(1, np.uint8, keepdims=True), x.min(0), x.max()"},
      {{Any(x, {0}), All(x, {1}), CountNonzero(r)}, "x.any(0), x.all(1), np.count_nonzero(r)"},
      {{ArgMin(v), ArgMax(x, 1, {.keep_dims = true})}, "v.argmin(), x.argmax(1, keepdims=True)"},
      {{Reduce(v1::REDUCE_OP_BITWISE_AND, x, {0}), Reduce(v1::REDUCE_OP_BITWISE_OR, x),
        Reduce(v1::REDUCE_OP_BITWISE_XOR, x, {1})},
       "np.bitwise_and.reduce(x), np.bitwise_or.reduce(x, None), np.bitwise_xor.reduce(x, 1)"},
      {{CumulativeSum(x), CumulativeSum(x, 0, kUint8)}, "x.cumsum(), x.cumsum(0, np.uint8)"},
      {Both(TopK(v, n)), "bl.top_k(v, n)"},
      {Both(TopK(x, 1, 0, false)), "bl.top_k(x, 1, 0, False)"},
  };
}

// The operations that a graph uses, and the values of their enums.
std::set<std::string> Vocabulary(const v1::Graph& graph) {
  std::set<std::string> words;
  for (const v1::Node& node : graph.nodes()) {
    const auto* operation = v1::Node::descriptor()->FindFieldByNumber(node.operation_case());
    words.insert(operation->name());
    const Message& message = v1::Node::GetReflection()->GetMessage(node, operation);
    if (const auto* op = message.GetDescriptor()->FindFieldByName("op"))
      words.insert(message.GetReflection()->GetEnum(message, op)->name());
  }
  return words;
}

TEST(GraphMessage, EveryOperationAgreesWithProgramText) {
  std::set<std::string> used;
  for (const auto make : {MakingCases, ElementwiseCases, SliceCases, ShapeCases, ReductionCases}) {
    Inputs inputs;
    const std::vector<Case> cases = make(inputs);
    const v1::Graph all = inputs.g.Build().value();
    used.merge(Vocabulary(all));
    for (const auto& [built, text] : cases) {
      v1::Graph graph = all;
      for (const Expr& result : built) graph.add_outputs()->set_node(result.name());
      const std::string expected = OutcomeOf(text);
      EXPECT_FALSE(expected.starts_with("refused")) << expected;
      EXPECT_EQ(Outcome(ReadGraphMessage(graph)), expected) << text;
    }
  }
  used.insert("call");  // It has call_test.cc.
  const auto* operations = v1::Node::descriptor()->FindOneofByName("operation");
  for (int i = 0; i < operations->field_count(); ++i)
    EXPECT_TRUE(used.contains(operations->field(i)->name())) << operations->field(i)->name();
  for (const auto* ops : {v1::UnaryOp_descriptor(), v1::BinaryOp_descriptor(), v1::JoinOp_descriptor(),
                          v1::ReduceOp_descriptor()}) {
    for (int i = 1; i < ops->value_count(); ++i)
      EXPECT_TRUE(used.contains(ops->value(i)->name())) << ops->value(i)->name();
  }
}

TEST(GraphMessage, RefusalCitesTheLineThatMadeTheNode) {
  Inputs inputs;
  const int line = __LINE__ + 1;
  inputs.g.Output("y", inputs.x + 300);
  const std::string outcome = Outcome(ReadGraphMessage(inputs.g.Build().value()));
  ExpectRefusal(outcome, fmt::format("refused: graph_message_test.cc:{}:", line), "x + 300");
  ExpectRefusal(outcome, "the int 300 is out of bounds for uint8", "x + 300");
}

TEST(GraphMessage, BuilderRefusesAnotherBuildersExpression) {
  Inputs first;
  const Inputs second;
  first.g.Output("y", first.x + second.x);
  EXPECT_EQ(first.g.Build().status().message(),
            "an expression from another GraphBuilder was used in this one");
}

TEST(GraphMessage, ReadsTheJsonInItsOwnComment) {
  v1::Graph graph;
  const std::string json = R"({"inputs": [{"name": "x"}],
      "nodes": [{"names": ["low"], "binary": {"op": "BINARY_OP_BITWISE_AND", "x": {"node": "x"}, "y": {"integer": 15}}}],
      "outputs": [{"node": "low"}]})";
  ASSERT_TRUE(google::protobuf::util::JsonStringToMessage(json, &graph).ok());
  EXPECT_EQ(Outcome(ReadGraphMessage(graph), {frontend::StandardInputs()[0]}), "uint8[2, 3] 0 2 4 6 8 10");
}

TEST(GraphMessage, RefusesMalformedGraphs) {
  const auto with_node = [](std::string_view node) {
    return fmt::format("inputs {{name: 'x'}} nodes {{{}}} outputs {{node: 'y'}}", node);
  };
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {"inputs {name: 'x'}", "the graph has no outputs"},
      {"inputs {name: 'x'} outputs {node: 'z'}", "output 'z': 'z' names no input and no earlier node"},
      {"inputs {name: 'x'} outputs {node: 'x'} outputs {node: 'x'}", "the name 'x' is already taken"},
      {"inputs {} outputs {}", "a name must not be empty"},
      {"inputs {name: 'x' dtype: 99} outputs {node: 'x'}", "input 'x': unknown dtype 99"},
      {"inputs {name: 'x' shape {extents: -2}} outputs {node: 'x'}", "or -1 to leave it open"},
      {"inputs {name: 'x' dtype: DATA_TYPE_INT8} outputs {node: 'x'}",
       "is uint8[2, 3], but the graph declares int8"},
      {"inputs {name: 'x' shape {extents: [-1, 4]}} outputs {node: 'x'}", "declares the shape [-1, 4]"},
      {"inputs {name: 'x' shape {}} outputs {node: 'x'}", "declares the shape []"},
      {"inputs {name: 'z'} outputs {node: 'z'}", "the input 'z' of the graph is missing"},
      {"nodes {names: 'y' literal {}} outputs {node: 'y'}", "the graph has no input 'x'"},
      {with_node("names: 'y'"), "node 0 ('y'): it has no operation"},
      {with_node("flip {x: 'x'}"), "node 0: `names` is empty"},
      {with_node("names: 'x' flip {x: 'x'}"), "the name 'x' is already taken"},
      {with_node("names: 'y' flip {x: 'y'}"), "'y' names no input and no earlier node"},
      {with_node("names: 'y' flip {}"), "`x` is not set"},
      {with_node("names: 'y' unary {x: 'x'}"), "`op` is not set"},
      {with_node("names: 'y' unary {op: 999 x: 'x'}"), "`op` is 999, which this release does not know"},
      {with_node("names: 'y' view {x: 'x'}"), "`dtype` is not set"},
      {with_node("names: 'y' clip {x: 'x' min {}}"), "no field of Operand's `value` is set"},
      {with_node("names: 'y' index {x: 'x' subscripts {}}"), "no field of Subscript's `item` is set"},
      {with_node("names: 'y' split {x: 'x'}"), "no field of Split's `pieces` is set"},
      {with_node("names: 'y' split {x: 'x' sections: 2}"), "has 2 results, but `names` has 1"},
      {with_node("names: 'y' reshape {x: 'x' shape {values: 6 node: 'x'}}"), "both `values` and `node`"},
      {with_node("names: 'y' join {op: JOIN_OP_STACK pieces: ['x', '']}"), "'' names no input"},
      {with_node("names: 'y' literal {integers: 1 reals: 1}"), "but not both"},
      {with_node("names: 'y' constant {dtype: DATA_TYPE_INT16 shape: 2 data: 'abc'}"),
       "takes 4 bytes, but its data has 3"},
      {with_node("names: 'y' constant {dtype: DATA_TYPE_INT16 shape: -1}"), "negative extent"},
      {with_node("names: 'y' constant {}"), "the dtype is not set"},
      {with_node("names: 'y' reduce {op: REDUCE_OP_ARGMAX x: 'x' axes {values: [0, 1]}}"), "takes one axis"},
      {with_node("names: 'y' pad {x: 'x' before {values: [1, 1]} after {values: [1, 1, 1]}}"),
       "`before` has 2 widths"},
      {with_node("names: 'y' location {file: 'a.py' line: 3} squeeze {x: 'x' axes {values: 0}}"),
       "a.py:3: cannot squeeze"},
  };
  for (const auto& [text, cause] : cases) {
    v1::Graph graph;
    ASSERT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &graph)) << text;
    ExpectRefusal(Outcome(ReadGraphMessage(graph), {frontend::StandardInputs()[0]}), cause, text);
  }
}

TEST(GraphMessage, RefusesAnAttributeThatItDoesNotKnow) {
  Inputs inputs;
  inputs.g.Output("y", Flip(inputs.x));
  v1::Graph graph = inputs.g.Build().value();
  v1::Flip::GetReflection()->MutableUnknownFields(graph.mutable_nodes(0)->mutable_flip())->AddVarint(77, 1);
  ExpectRefusal(Outcome(ReadGraphMessage(graph)), "Flip has field 77", "flip");
}

TEST(Convert, EachTypeHasTheEnumeratorOfItsName) {
  for (const DType dtype : kAllDTypes) {
    std::string name(DTypeName(dtype));
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    EXPECT_EQ(DataType_Name(ToMessage(dtype)), "DATA_TYPE_" + name);
    EXPECT_EQ(FromMessage(ToMessage(dtype)).value(), dtype);
  }
}

TEST(Convert, StridedTensorTravelsRowMajor) {
  const Tensor& x = frontend::StandardInputs()[0].value;
  const v1::Tensor message = ToMessage(Tensor({kUint8, {3, 2}}, {1, 3}, x.data(), nullptr));
  EXPECT_EQ(message.data(), std::string("\x00\x96\x32\xC8\x64\xFA", 6));
  EXPECT_EQ(FromMessage(message).value().At(1), 150);
}

}  // namespace
}  // namespace bitlathe::expr
