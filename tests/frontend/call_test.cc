// The node that calls the library by name, written through the C++ builder and by hand.
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include "client/cpp/library.h"
#include "tests/frontend/harness.h"

namespace bitlathe::expr {
namespace {

using frontend::ExpectRefusal;
using frontend::Outcome;
using frontend::OutcomeOf;
using enum DType;

class CallNode : public testing::Test {
 protected:
  std::string OutcomeFor(const std::vector<Expr>& results) const {
    v1::Graph graph = g.Build().value();
    for (const Expr& result : results) graph.add_outputs()->set_node(result.name());
    return Outcome(ReadGraphMessage(graph));
  }

  void ExpectAsText(const std::vector<Expr>& results, std::string_view text) const {
    const std::string expected = OutcomeOf(text);
    EXPECT_FALSE(expected.starts_with("refused")) << expected;
    EXPECT_EQ(OutcomeFor(results), expected) << text;
  }

  GraphBuilder g;
  Expr x = g.Input("x");
  Expr v = g.Input("v");
  Expr r = g.Input("r");
  Expr i = g.Input("i");
  Expr n = g.Input("n");
  Expr big = g.Input("big");
};

TEST_F(CallNode, TakesEveryKindOfArgument) {
  ExpectAsText({Call("np.add", {x, 200}), np::multiply(r, 0.1), np::add(x, true), np::less(v, UINT64_MAX)},
               "x + 200, r * 0.1, x + True, v < 2**64 - 1");
  ExpectAsText({np::sum(x, {.axis = {0, -1}, .dtype = kUint8, .keepdims = true}),
                np::add_reduce(x, {.axis = std::nullopt}), np::sum(x, {.axis = Value::Tuple({})})},
               "x.sum((0, -1), np.uint8, keepdims=True), x.sum(), x.sum(())");
  ExpectAsText(
      {ndarray::view(v, {.dtype = ">u2"}), np::stack({v, v}, {.axis = 1}), np::reshape(v, Dims{2, 3})},
      "v.view('>u2'), np.stack([v, v], 1), v.reshape(2, 3)");
  ExpectAsText({Call(g, "np.ones", {{2, 1}, kInt8})}, "np.ones((2, 1), np.int8)");
}

TEST_F(CallNode, Subscripts) {
  ExpectAsText(
      {operator_::getitem(x, {kEllipsis, kNewAxis, Range({}, {}, -2)}), operator_::getitem(x, {1, 0}),
       operator_::getitem(x, Value::List({1, 0})), operator_::getitem(v, i)},
      "x[..., None, ::-2], x[1, 0], x[[1, 0]], v[i]");
  ExpectAsText({operator_::setitem(v, Range(n), 7), operator_::setitem(v, v < 0, n), v},
               "a, b = v.copy(), v.copy()\na[n:] = 7\nb[v < 0] = n\na, b, v");
  ExpectAsText({operator_::setitem(n, kEllipsis, 7), n}, "np.int64(7), n");
}

TEST_F(CallNode, BindsSeveralResultsInOrder) {
  ExpectAsText(Unpack(bl::top_k(v, 2), 2), "bl.top_k(v, 2)");
  ExpectAsText(Unpack(np::split(v, 3), 3), "np.split(v, 3)");
  ExpectRefusal(OutcomeFor(Unpack(np::split(v, 3), 2)), "has 3 results, but `names` has 2", "split");
}

TEST_F(CallNode, ChangesNoOtherValue) {
  const Expr head = operator_::getitem(v, Range({}, 2));
  ExpectAsText(
      {np::add(v, 1, {.out = v, .where = v > 0}), ndarray::byteswap(head, {.inplace = true}), head, v},
      "np.where(v > 0, v + 1, v), v[:2].byteswap(), v[:2], v");
}

TEST_F(CallNode, KnowsNoLayout) {
  const Expr flat = np::ravel(np::add(np::transpose(x), 1));
  const Expr wide = np::broadcast_to(v, {2, 6});
  ExpectAsText({operator_::setitem(flat, 0, 9), flat, ndarray::view(np::transpose(x), {.dtype = kUint16}),
                np::negative(wide, {.out = wide})},
               "a = (x.T + 1).flatten()\nb = a.copy()\nb[0] = 9\n"
               "b, a, x.T.copy().view(np.uint16), -np.stack([v, v])");
}

TEST_F(CallNode, RefusalCitesTheLineThatMadeIt) {
  const int line = __LINE__ + 1;
  const std::string outcome = OutcomeFor({np::sum(x, {.axis = 2})});
  ExpectRefusal(outcome, fmt::format("refused: call_test.cc:{}:", line), "axis");
  ExpectRefusal(outcome, "argument 'axis' of np.sum", "axis");
}

TEST_F(CallNode, ReachesThePrelude) {
  ExpectAsText({np::ptp(x, {.axis = 0}), np::rot90(x, {.k = n}), np::atleast_2d(v), np::prod(x, {.axis = 1})},
               "x.max(0) - x.min(0), x[::-1, ::-1], v[None], x[:, 0] * np.uint64(1) * x[:, 1] * x[:, 2]");
  ExpectAsText(Unpack(np::unstack(x), 2), "x[0], x[1]");
  const int line = __LINE__ + 1;
  const std::string outcome = OutcomeFor({np::rot90(v)});
  ExpectRefusal(outcome, fmt::format("refused: call_test.cc:{}:", line), "rot90");
  ExpectRefusal(outcome, ": np.rot90: a turn needs two axes", "rot90");
}

TEST_F(CallNode, NeedsOneGraph) {
  EXPECT_THROW(np::zeros(3), std::invalid_argument);
  EXPECT_THROW(Unpack(x, 2), std::invalid_argument);
  np::stack({x, GraphBuilder().Input("x")});
  EXPECT_FALSE(g.Build().ok());
}

v1::Graph GraphWith(std::string_view call) {
  v1::Graph graph;
  const std::string text = fmt::format(
      "inputs {{name: 'x'}} nodes {{names: 'y' location {{file: 'a.py' line: 3}} call {{{}}}}} outputs "
      "{{node: 'y'}}",
      call);
  EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text, &graph)) << text;
  return graph;
}

std::string OutcomeOfGraph(const v1::Graph& graph) {
  return Outcome(ReadGraphMessage(graph), {frontend::StandardInputs()[0]});
}

TEST(CallMessage, RefusesWhatIsMalformed) {
  const auto adding = [](std::string_view argument) {
    return fmt::format("function: 'np.add' arguments {{node: 'x'}} arguments {{{}}}", argument);
  };
  std::string deep = "integer: 1";
  for (int level = 0; level < 33; ++level) deep = fmt::format("list {{items {{{}}}}}", deep);
  const std::vector<std::pair<std::string, std::string_view>> cases = {
      {"", "'' is not a function of the library"},
      {"function: 'np.sin' arguments {node: 'x'}", "'np.sin' is not a function of the library"},
      {"function: 'np.add' arguments {node: 'x'}", "np.add needs the argument 'x2'"},
      {adding(""), "argument 1 of np.add: no field of Argument's `value` is set"},
      {adding("tuple {items {node: 'y'}}"), "'y' names no input and no earlier node"},
      {adding("large_integer: '1 2'"), "must be decimal digits"},
      {adding("large_integer: '-'"), "must be decimal digits"},
      {adding("large_integer: '0300'"), "the int 300 is out of bounds for uint8"},
      {adding(fmt::format("large_integer: '{}'", std::string(400, '9'))), "past the limit of 1024 bits"},
      {adding(fmt::format("text: '{}'", std::string(1025, 'u'))), "past the limit of 1024 bytes"},
      {adding("dtype: 99"), "unknown dtype 99"},
      {adding("dtype: DATA_TYPE_UNSPECIFIED"), "the dtype is not set"},
      {adding("slice {items {none {}}}"), "not 1 items"},
      {adding(deep), "nested past the limit of 32 levels"},
      {adding("integer: 1") + " keywords {name: 'dtype'}", "argument 'dtype' of np.add: no field"},
      {adding("integer: 1") + " keywords {name: 'axis' value {none {}}}", "has no parameter 'axis'"},
      {"function: 'np.dtype' arguments {text: 'u1'}", "a node holds only arrays and numbers"},
  };
  for (const auto& [call, cause] : cases) {
    const std::string outcome = OutcomeOfGraph(GraphWith(call));
    ExpectRefusal(outcome, "refused: a.py:3: ", call);
    ExpectRefusal(outcome, cause, call);
  }
}

TEST(CallMessage, RefusesAFieldThatItDoesNotKnowAtAnyDepth) {
  for (int depth = 0; depth < 5; ++depth) {
    v1::Graph graph = GraphWith("function: 'np.sum' keywords {name: 'a' value {list {items {none {}}}}}");
    v1::Call* call = graph.mutable_nodes(0)->mutable_call();
    v1::Argument* value = call->mutable_keywords(0)->mutable_value();
    const std::vector<google::protobuf::Message*> path = {
        call, call->mutable_keywords(0), value, value->mutable_list(),
        value->mutable_list()->mutable_items(0)->mutable_none()};
    path[depth]->GetReflection()->MutableUnknownFields(path[depth])->AddVarint(77, 1);
    ExpectRefusal(OutcomeOfGraph(graph), "has field 77", path[depth]->GetTypeName());
  }
}

}  // namespace
}  // namespace bitlathe::expr
