// Reductions, running sums and selection.
#include <algorithm>

#include "compiler/frontend/numpy/float_sum.h"
#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// The axes to reduce, ascending.
Dims ReducedAxes(const Call& call) {
  Dims axes = call.has("axis") ? call.integers("axis") : AllAxes(call.array("a").rank());
  std::ranges::sort(axes);
  return axes;
}

// The core has no arithmetic on bools.
Op OnType(Op combine, DType dtype) {
  if (dtype != DType::kBool || combine == Op::kXor) return combine;
  return combine == Op::kMin || combine == Op::kAnd || combine == Op::kMul ? Op::kAnd : Op::kOr;
}

NodeId Combined(Builder& graph, NodeId x, Op combine, const Dims& axes) {
  if (axes.empty()) return x;
  return graph.Reduce(x, OnType(combine, graph.dtype(x)), axes);
}

// Puts back the reduced axes if `keepdims` asks for that.
NodeId WithKeptAxes(Call& call, NodeId reduced) {
  if (!call.flag("keepdims")) return reduced;
  Shape shape = call.array("a").shape();
  for (int64_t axis : ReducedAxes(call)) shape[axis] = 1;
  return call.graph.Shaped(reduced, shape);
}

// The result keeps the order in which the operand's axes were visited, or goes to `out`.
StatusOr<Value> Deliver(Call& call, NodeId reduced, const AxisOrder& visited, std::string_view casting) {
  reduced = WithKeptAxes(call, reduced);
  if (call.has("out")) return call.ResultOrOut(reduced, casting);
  return LaidOut(call.Result(reduced), call.flag("keepdims") ? visited : Without(visited, ReducedAxes(call)));
}

Status CheckNotEmpty(const Call& call) {
  for (int64_t axis : ReducedAxes(call)) {
    if (call.array("a").shape()[axis] == 0) {
      return InvalidArgument("axis {} of {} is empty, so it has no minimum or maximum", axis,
                             ToString(call.array("a").type));
    }
  }
  return OkStatus();
}

DType Widened(DType dtype) {
  if (IsFloat(dtype)) return dtype;
  return IsUnsigned(dtype) ? DType::kUint64 : DType::kInt64;
}

// A sum or a product widens narrow integers unless `dtype` or `out` gives it a type.
DType AccumulatorType(const Call& call, Op combine, std::optional<DType> given) {
  const DType own = call.array("a").dtype();
  if (given) return *given;
  if (call.has("out")) return Promote(own, call.array("out").dtype());
  return combine == Op::kAdd || combine == Op::kMul ? Widened(own) : own;
}

// `terms`, with `neutral` in place of those that `where=` leaves out.
StatusOr<NodeId> Included(Call& call, NodeId terms, Bits neutral) {
  if (!call.has("where")) return terms;
  Builder& graph = call.graph;
  BITLATHE_TRY(CheckCast(call.value("where"), DType::kBool, "safe"));
  if (!BroadcastsTo(call.array("where").shape(), graph.shape(terms))) {
    return InvalidArgument("a mask of shape {} does not fit {}", ToString(call.array("where").shape()),
                           ToString(graph.type(terms)));
  }
  return graph.Apply(Op::kSelect, {call.node("where"), terms, graph.Splat(graph.dtype(terms), neutral)});
}

// Under a mask, NumPy adds each run of included neighbours pairwise, so the order would depend on the data.
// Down the columns of row-major arrays it adds in sequence.
Status CheckOrderUnderMask(const Call& call, Op combine, DType dtype) {
  const Array& source = call.array("a");
  const bool is_exact = combine == Op::kAdd && dtype == DType::kFloat64 && !IsFloat(source.dtype()) &&
                        !call.has("initial") &&
                        (Int(source.type.element_count()) << BitWidth(source.dtype())) < Int(1) << 53;
  if (is_exact) return OkStatus();
  const bool goes_down_columns =
      source.rank() > 0 && source.shape().back() > 1 && !HasAxis(ReducedAxes(call), source.rank() - 1);
  const auto moves_along_rows = [](const Array& array) {
    return array.HasRowMajorOrder() && array.strides.value().back() != 0;
  };
  if (goes_down_columns && moves_along_rows(source) && call.array("where").HasRowMajorOrder() &&
      !call.has("out"))
    return OkStatus();
  return InvalidArgument(
      "with where=, the order of a float sum or product depends on the data, except down the columns of a "
      "row-major "
      "array: use a[mask] or np.where(mask, a, 0)");
}

// NumPy multiplies one factor after another, in the order in which they lie in memory.
StatusOr<NodeId> FloatProduct(Call& call, NodeId factors) {
  Builder& graph = call.graph;
  const DType dtype = graph.dtype(factors);
  if (dtype == DType::kFloat16)
    return InvalidArgument("NumPy rounds a float16 product at points that vary: give dtype=np.float32");
  if (call.has("initial") || (call.has("out") && call.array("out").dtype() != dtype))
    return InvalidArgument("a float product takes no initial=, and no out= of another type");
  const Dims axes = ReducedAxes(call);
  const AxisOrder visited = axes.size() > 1 ? IterationOrder(call.array("a")) : axes;
  if (!visited) return InvalidArgument("a float product depends on the memory layout: call .copy() first");
  Dims order = AllAxes(graph.rank(factors));
  const auto* place = axes.begin();
  for (const int64_t axis : *visited) {
    if (HasAxis(axes, static_cast<int>(axis))) order[*place++] = axis;
  }
  return Combined(graph, graph.Permute(factors, order), Op::kMul, axes);
}

StatusOr<Value> Reduce(Call& call, Op combine, std::optional<DType> given = std::nullopt) {
  Builder& graph = call.graph;
  const DType dtype = AccumulatorType(call, combine, given);
  if (!Contains(Info(OnType(combine, dtype)).operand_types, dtype)) {
    return InvalidArgument("a bitwise reduction is not defined for {}", DTypeName(dtype));
  }
  if ((combine == Op::kMin || combine == Op::kMax) && !call.has("initial")) BITLATHE_TRY(CheckNotEmpty(call));
  if ((combine == Op::kMin || combine == Op::kMax) && !call.has("initial") && call.has("where"))
    return InvalidArgument("a minimum or maximum with where= needs initial=");
  std::optional<NodeId> initial;
  if (call.has("initial")) {
    BITLATHE_ASSIGN(initial, ToNode(call.context, call.value("initial"), dtype));
    if (graph.rank(initial.value()) > 0)
      return InvalidArgument("initial must be a scalar, not {}", Describe(call.value("initial")));
  }
  const Array& source = call.array("a");
  const Dims axes = ReducedAxes(call);
  const bool adds_floats = combine == Op::kAdd && IsFloat(dtype);
  if (call.has("where") && (adds_floats || (combine == Op::kMul && IsFloat(dtype))))
    BITLATHE_TRY(CheckOrderUnderMask(call, combine, dtype));
  const Bits neutral = adds_floats ? SignBit(dtype) : ReductionStart(OnType(combine, dtype), dtype);
  BITLATHE_ASSIGN(NodeId result, Included(call, graph.Convert(call.node("a"), dtype), neutral));
  if (adds_floats) {
    const Array* out = call.value("out").array();
    // One of the wrong rank is refused when the result is stored in it.
    if (out != nullptr && out->rank() != source.rank() - (call.flag("keepdims") ? 0 : std::ssize(axes)))
      out = nullptr;
    BITLATHE_ASSIGN(result, InNumPysOrder(call.context, {&source, result, axes, initial, out}));
  } else if (combine == Op::kMul && IsFloat(dtype)) {
    BITLATHE_ASSIGN(result, FloatProduct(call, result));
  } else {
    result = Combined(graph, result, combine, axes);
    if (initial) result = graph.Apply(OnType(combine, dtype), {*initial, result});
  }
  return Deliver(call, result, IterationOrder(source.shape(), call.arrays()), "unsafe");
}

StatusOr<Value> ReduceTruth(Call& call, Op combine) {
  BITLATHE_ASSIGN(const NodeId terms,
                  Included(call, call.graph.Truth(call.node("a")), ReductionStart(combine, DType::kBool)));
  const NodeId result = Combined(call.graph, terms, combine, ReducedAxes(call));
  return Deliver(call, result, IterationOrder(call.array("a").shape(), call.arrays()), "unsafe");
}

StatusOr<Value> ReduceLogical(Call& call, Op combine) {
  if (call.dtype().value_or(DType::kBool) != DType::kBool)
    return InvalidArgument("a logical reduction gives bool");
  return Reduce(call, combine, DType::kBool);
}

StatusOr<Value> CountNonzero(Call& call) {
  const NodeId ones = call.graph.Convert(call.graph.Truth(call.node("a")), DType::kInt64);
  const Dims axes = ReducedAxes(call);
  const AxisOrder order = KeptOrder(call.array("a"));
  return LaidOut(call.Result(WithKeptAxes(call, Combined(call.graph, ones, Op::kAdd, axes))),
                 call.flag("keepdims") ? order : Without(order, axes));
}

// The least position that holds the extreme. If there is a NaN, the extreme is NaN and equals nothing.
StatusOr<Value> PositionOfExtreme(Call& call, Op combine) {
  Builder& graph = call.graph;
  BITLATHE_TRY(CheckNotEmpty(call));
  auto [x, axis] = call.AlongAxis("a");
  if (graph.dtype(x) == DType::kBool) x = graph.Convert(x, DType::kUint8);
  const int64_t extent = graph.shape(x)[axis];
  NodeId found = graph.Apply(Op::kEq, {x, graph.InsertAxis(graph.Reduce(x, combine, {axis}), axis, extent)});
  if (IsFloat(graph.dtype(x))) found = graph.Apply(Op::kOr, {found, graph.IsNan(x)});

  const DType index_type = extent <= MaxOf(DType::kInt32) ? DType::kInt32 : DType::kInt64;
  NodeId positions = graph.Iota(index_type, extent);
  for (int later = axis + 1; later < graph.rank(x); ++later) positions = graph.InsertAxis(positions, 1, 1);
  const NodeId candidates = graph.Apply(Op::kSelect, {found, positions, graph.Integer(index_type, extent)});
  const NodeId first = graph.Convert(graph.Reduce(candidates, Op::kMin, {axis}), DType::kInt64);
  return Deliver(call, first, AllAxes(call.array("a").rank()), "same_kind");
}

StatusOr<Value> CumulativeSum(Call& call) {
  Builder& graph = call.graph;
  const auto [x, axis] = call.AlongAxis("a");
  const DType dtype = AccumulatorType(call, Op::kAdd, call.dtype());
  const NodeId terms = graph.Convert(graph.Convert(x, dtype), dtype == DType::kBool ? DType::kInt64 : dtype);
  return call.ResultOrOut(graph.Convert(graph.Scan(terms, Op::kAdd, axis), dtype), "unsafe");
}

StatusOr<Value> TopK(Call& call) {
  Builder& graph = call.graph;
  BITLATHE_ASSIGN(const int axis, NormalizeAxis(call.integer("axis"), call.array("x").rank()));
  const int last = call.array("x").rank() - 1;
  const int64_t extent = call.array("x").shape()[axis];
  const int64_t k = call.integer("k");
  if (k < 0 || k > extent)
    return InvalidArgument("k must be from 0 to the axis's {} elements, not {}", extent, k);
  const NodeId x = graph.MoveAxis(call.node("x"), axis, last);
  const NodeId positions = graph.TopK(x, k, call.flag("largest"));
  return call.context.Tuple(
      {NewArray(call.context, graph.MoveAxis(graph.Gather(x, positions, last), last, axis)),
       NewArray(call.context, graph.MoveAxis(positions, last, axis))});
}

}  // namespace

Family ReductionFamily() {
  constexpr std::string_view kSum =
      "a: array, axis: axes = None, dtype: dtype = None, out: out = None, keepdims: bool = False, initial: "
      "any = None, where: array = None";
  constexpr std::string_view kExtreme =
      "a: array, axis: axes = None, out: out = None, keepdims: bool = False, initial: any = None, where: "
      "array = None";
  constexpr std::string_view kOfUfunc =
      "a: array, axis: axes? = 0, dtype: dtype = None, out: out = None, keepdims: bool = False, initial: any "
      "= None, where: array = None";
  constexpr std::string_view kTruth =
      "a: array, axis: axes = None, out: out = None, keepdims: bool = False, where: array = None";
  constexpr std::string_view kPosition =
      "a: array, axis: axis = None, out: out = None, keepdims: bool = False";
  const auto reduce = [](Op combine) {
    return [combine](Call& call) { return Reduce(call, combine, call.dtype()); };
  };
  const auto reduce_truth = [](Op combine) {
    return [combine](Call& call) { return ReduceTruth(call, combine); };
  };
  // clang-format off
  return {"Reductions", {
    {"np.sum .sum", kSum, reduce(Op::kAdd), "Bools and integers add in 64 bits unless `dtype` is given, and wrap. Floats add in [NumPy's order](#the-order-of-a-float-sum), and take `where` only down the columns of a row-major array."},
    {"np.prod .prod", kSum, reduce(Op::kMul), "The types of `np.sum`. Floats multiply in sequence, in memory order; `float16` is refused."},
    {"np.min np.amin .min", kExtreme, [](Call& c) { return Reduce(c, Op::kMin); }, "NaN propagates, and -0 is below +0. An empty axis needs `initial`."},
    {"np.max np.amax .max", kExtreme, [](Call& c) { return Reduce(c, Op::kMax); }, "NaN propagates, and -0 is below +0. An empty axis needs `initial`."},
    {"np.any .any", kTruth, reduce_truth(Op::kOr), "False for an empty axis."},
    {"np.all .all", kTruth, reduce_truth(Op::kAnd), "True for an empty axis."},
    {"np.count_nonzero", "a: array, axis: axes = None, keepdims: bool = False", CountNonzero, "Gives `int64`. NaN counts, and -0 does not."},
    {"np.argmin .argmin", kPosition, [](Call& c) { return PositionOfExtreme(c, Op::kMin); }, "The first position, or that of the first NaN, as `int64`. An empty axis is refused."},
    {"np.argmax .argmax", kPosition, [](Call& c) { return PositionOfExtreme(c, Op::kMax); }, "The first position, or that of the first NaN, as `int64`. An empty axis is refused."},
    {"np.bitwise_and.reduce", kOfUfunc, reduce(Op::kAnd), "Integers and bools. All ones for an empty axis."},
    {"np.bitwise_or.reduce", kOfUfunc, reduce(Op::kOr), "Integers and bools."},
    {"np.bitwise_xor.reduce", kOfUfunc, reduce(Op::kXor), "Integers and bools."},
    {"np.add.reduce", kOfUfunc, reduce(Op::kAdd), "As `np.sum`."},
    {"np.multiply.reduce", kOfUfunc, reduce(Op::kMul), "As `np.prod`."},
    {"np.minimum.reduce", kOfUfunc, reduce(Op::kMin), "As `np.min`."},
    {"np.maximum.reduce", kOfUfunc, reduce(Op::kMax), "As `np.max`."},
    {"np.logical_and.reduce", kOfUfunc, [](Call& c) { return ReduceLogical(c, Op::kAnd); }, "As `np.all`."},
    {"np.logical_or.reduce", kOfUfunc, [](Call& c) { return ReduceLogical(c, Op::kOr); }, "As `np.any`."},
    {"np.logical_xor.reduce", kOfUfunc, [](Call& c) { return ReduceLogical(c, Op::kXor); }, "Whether an odd number are nonzero."},
    {"np.cumsum .cumsum", "a: array, axis: axis = None, dtype: dtype = None, out: out = None", CumulativeSum,
     "The types of `np.sum`. Floats add in sequence, rounding each time."},
    {"bl.top_k", "x: array, k: int, axis: int = -1, largest: bool = True", TopK,
     "The sorted values and their `int64` indices. Ties go to the lower index, and NaN is above every number."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
