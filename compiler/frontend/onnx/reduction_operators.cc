// ONNX's reductions and selections.
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/onnx/operator.h"

namespace bitlathe::frontend::onnx {
namespace {

// No axes means all, unless the node says otherwise.
StatusOr<Value> ReducedAxes(NodeCall& call) {
  const int rank = call.graph.rank(call.data());
  BITLATHE_ASSIGN(const Dims given, call.KnownIntegers("axes"));
  BITLATHE_ASSIGN(const Dims axes, NormalizeAxes(given, rank));
  return call.AsTuple(axes.empty() && !call.flag("noop_with_empty_axes") ? AllAxes(rank) : axes);
}

StatusOr<NodeIds> ReduceSum(NodeCall& call) {
  BITLATHE_ASSIGN(const Value axes, ReducedAxes(call));
  const ElementType own{call.graph.dtype(call.data())};
  return call.Numpy("np.sum",
                    {{call.AsArray(call.data()), axes, own}, {{"keepdims", call.flag("keepdims", true)}}});
}

StatusOr<NodeIds> ReduceBy(NodeCall& call) {
  BITLATHE_ASSIGN(const Value axes, ReducedAxes(call));
  return call.Numpy(call.node.op->name == "ReduceMean" ? "core.onnx.ReduceMean" : "core.onnx.ReduceProd",
                    {{call.AsArray(call.data()), axes, call.flag("keepdims", true)}});
}

// An empty axis gives the far end of the type's range, where NumPy would refuse.
template <Op kCombine>
StatusOr<NodeIds> ReduceExtreme(NodeCall& call) {
  BITLATHE_ASSIGN(const Value axes, ReducedAxes(call));
  Arguments arguments = {{call.AsArray(call.data()), axes}, {{"keepdims", call.flag("keepdims", true)}}};
  if (const TensorType& type = call.graph.type(call.data()); type.element_count() == 0) {
    const Bits start =
        type.dtype == DType::kBool ? Bits{kCombine == Op::kMin} : ReductionStart(kCombine, type.dtype);
    arguments.keywords.emplace_back("initial", call.AsArray(call.graph.Splat(type.dtype, start)));
  }
  return call.Numpy(kCombine == Op::kMin ? "np.min" : "np.max", arguments);
}

StatusOr<NodeIds> PositionOfExtreme(NodeCall& call, std::string_view function) {
  Builder& graph = call.graph;
  BITLATHE_ASSIGN(const int axis, call.Axis(0));
  const int64_t extent = graph.shape(call.data())[axis];
  // The last position is the first of the reversed axis.
  const bool last = call.flag("select_last_index");
  const NodeId x = last ? graph.Slice(call.data(), axis, extent - 1, extent, -1) : call.data();
  BITLATHE_ASSIGN(const NodeIds first, call.Numpy(function, {{call.AsArray(x), axis},
                                                             {{"keepdims", call.flag("keepdims", true)}}}));
  return last ? NodeIds{graph.Apply(Op::kSub, {graph.Integer(DType::kInt64, extent - 1), first[0]})} : first;
}

StatusOr<NodeIds> ArgMin(NodeCall& call) { return PositionOfExtreme(call, "np.argmin"); }
StatusOr<NodeIds> ArgMax(NodeCall& call) { return PositionOfExtreme(call, "np.argmax"); }

// The results are sorted even if `sorted` is 0, which allows any order.
StatusOr<NodeIds> TopK(NodeCall& call) {
  BITLATHE_ASSIGN(const int axis, call.Axis(-1));
  BITLATHE_ASSIGN(const int64_t k, call.KnownInteger(call.has("k") ? "k" : "K"));
  return call.Numpy("bl.top_k", {{call.AsArray(call.data()), k, axis, call.flag("largest", true)}});
}

}  // namespace

std::vector<Operator> ReductionOperators() {
  constexpr std::string_view kWithAxes = "keepdims:int? axes:ints?";
  constexpr std::string_view kWithNoop = "keepdims:int? noop_with_empty_axes:int?";
  constexpr std::string_view kFirst = "keepdims:int? axis:int?";
  constexpr std::string_view kFirstOrLast = "keepdims:int? axis:int? select_last_index:int?";
  // clang-format off
  return {
    {"ReduceSum",  1, "data:T",             kWithAxes,                            kNumbers,  ReduceSum},
    {"ReduceSum", 13, "data:T axes:index?", kWithNoop,                            kNumbers,  ReduceSum},
    {"ReduceMean",  1, "data:T",             kWithAxes,                           kNumbers,  ReduceBy},
    {"ReduceMean", 18, "data:T axes:index?", kWithNoop,                           kNumbers,  ReduceBy},
    {"ReduceProd",  1, "data:T",             kWithAxes,                           kNumbers,  ReduceBy},
    {"ReduceProd", 18, "data:T axes:index?", kWithNoop,                           kNumbers,  ReduceBy},
    {"ReduceMin",  1, "data:T",             kWithAxes,                            kAllTypes, ReduceExtreme<Op::kMin>},
    {"ReduceMin", 18, "data:T axes:index?", kWithNoop,                            kAllTypes, ReduceExtreme<Op::kMin>},
    {"ReduceMax",  1, "data:T",             kWithAxes,                            kAllTypes, ReduceExtreme<Op::kMax>},
    {"ReduceMax", 18, "data:T axes:index?", kWithNoop,                            kAllTypes, ReduceExtreme<Op::kMax>},
    {"ArgMin",     1, "data:T",             kFirst,                               kNumbers,  ArgMin},
    {"ArgMin",    12, "data:T",             kFirstOrLast,                         kNumbers,  ArgMin},
    {"ArgMax",     1, "data:T",             kFirst,                               kNumbers,  ArgMax},
    {"ArgMax",    12, "data:T",             kFirstOrLast,                         kNumbers,  ArgMax},
    {"TopK",       1, "X:T",                "axis:int? k:int",                    kNumbers,  TopK},
    {"TopK",      10, "X:T K:index",        "axis:int?",                          kNumbers,  TopK},
    {"TopK",      11, "X:T K:index",        "axis:int? largest:int? sorted:int?", kNumbers,  TopK},
  };
  // clang-format on
}

}  // namespace bitlathe::frontend::onnx
