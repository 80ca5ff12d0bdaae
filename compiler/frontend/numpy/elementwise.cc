// Calling a universal function (promotion, broadcasting, `dtype=`, `out=`), and where, clip and round.
#include <algorithm>
#include <cmath>

#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/numpy/ufuncs.h"

namespace bitlathe::frontend {
namespace {

bool IsIntegerArray(const Value& value) {
  return value.array() != nullptr && IsInteger(value.array()->dtype());
}

bool HasType(const Value& value, DType dtype) {
  return value.array() != nullptr && value.array()->dtype() == dtype;
}

// The result's type, where it is not the type computed in.
std::optional<DType> FixedResultType(Loop loop) {
  if (loop == Loop::kBitCount) return DType::kUint8;
  const bool gives_bool = loop == Loop::kComparison || loop == Loop::kPredicate || loop == Loop::kLogical;
  return gives_bool ? std::optional(DType::kBool) : std::nullopt;
}

DType NaturalLoopType(Loop loop, const Values& operands) {
  const DType common = ResultType(operands);
  switch (loop) {
    case Loop::kBoolAsInt8:
    case Loop::kBitCount: return common == DType::kBool ? DType::kInt8 : common;
    case Loop::kIntegerAsFloat64: return IsFloat(common) ? common : DType::kFloat64;
    case Loop::kSmallestFloat: {
      if (IsFloat(common)) return common;
      DType smallest = DType::kFloat16;
      for (const Value& operand : operands) {
        smallest = Promote(smallest, operand.array() != nullptr ? operand.array()->dtype() : common);
      }
      return smallest;
    }
    case Loop::kLogical: return DType::kBool;
    default: return common;
  }
}

StatusOr<DType> LoopType(const Ufunc& ufunc, const Values& operands, std::optional<DType> requested,
                         std::string_view casting) {
  const std::string_view name = ufunc.names.substr(0, ufunc.names.find(' '));
  if (const std::optional<DType> fixed = FixedResultType(ufunc.loop); fixed && requested) {
    if (requested != fixed)
      return InvalidArgument("{} gives {}, not {}", name, DTypeName(*fixed), DTypeName(*requested));
    requested.reset();
  }
  const DType dtype = requested.value_or(NaturalLoopType(ufunc.loop, operands));
  if (!Contains(ufunc.types, dtype)) {
    std::string given = Describe(operands.front());
    if (ufunc.arity == 2) given += " and " + Describe(operands.back());
    return InvalidArgument("{} is not defined for {}, in which it would take {}: convert with astype", name,
                           DTypeName(dtype), given);
  }
  for (const Value& operand : operands) {
    if (ufunc.loop != Loop::kLogical) {
      BITLATHE_TRY(CheckCast(operand, dtype, casting));
    } else if (operand.is<Int>()) {
      BITLATHE_TRY(
          NumberAsElement(operand, DType::kInt64).status());  // NumPy takes its truth by way of int64.
    }
  }
  return dtype;
}

// Comparing integers never overflows or rounds. Where the common type would, this rewrites the
// operands to a pair that compares the same way.
Status MakeComparisonExact(Context& context, Value& a, Value& b) {
  Builder& graph = context.graph;
  if (a.is<Int>() && b.is<Int>()) {
    a = cmp(a.as<Int>(), b.as<Int>());
    b = 0;
  } else if (IsIntegerArray(a) && b.is<Int>()) {
    const bool below = b.as<Int>() < MinOf(a.array()->dtype());
    if (!below && b.as<Int>() <= MaxOf(a.array()->dtype())) return OkStatus();
    a = NewArray(context, graph.Splat(DType::kInt8, 0, a.array()->shape()));
    b = below ? -1 : 1;
  } else if (IsIntegerArray(a) && IsSigned(a.array()->dtype()) && HasType(b, DType::kUint64)) {
    // A negative number against anything is as 0 against 1.
    BITLATHE_ASSIGN(const NodeId x, ToNode(context, a, DType::kInt64));
    BITLATHE_ASSIGN(const NodeId y, ToNode(context, b));
    const NodeId negative = graph.ApplyLiteral(Op::kLt, x, 0);
    a = NewArray(context, graph.Convert(graph.ApplyLiteral(Op::kMax, x, 0), DType::kUint64));
    b = NewArray(context, graph.Apply(Op::kSelect, {negative, graph.Integer(DType::kUint64, 1), y}));
  }
  return OkStatus();
}

Status CheckBroadcast(const Values& operands) {
  Shape shape;
  for (const Value& operand : operands) {
    if (operand.array() == nullptr) continue;
    BITLATHE_ASSIGN(shape, BroadcastShapes(shape, operand.array()->shape()));
  }
  return OkStatus();
}

StatusOr<NodeId> Compute(Context& context, const Ufunc& ufunc, Values operands,
                         std::optional<DType> dtype = std::nullopt, std::string_view casting = "same_kind") {
  BITLATHE_TRY(CheckBroadcast(operands));
  if (ufunc.arity == 1) {
    BITLATHE_ASSIGN(operands.front(),
                    dtype ? operands.front() : StatusOr<Value>(ToArray(context, operands.front())));
  } else if (ufunc.loop == Loop::kComparison) {
    BITLATHE_TRY(MakeComparisonExact(context, operands[0], operands[1]));
    BITLATHE_TRY(MakeComparisonExact(context, operands[1], operands[0]));
  }
  BITLATHE_ASSIGN(const DType loop, LoopType(ufunc, operands, dtype, casting));
  BITLATHE_ASSIGN(const NodeId x, ToNode(context, operands.front(), loop));
  BITLATHE_ASSIGN(const NodeId y, ToNode(context, operands.back(), loop));
  return ufunc.emit(context, x, y);
}

// The operands broadcast to `out`, if there is one.
StatusOr<Value> Deliver(Call& call, NodeId result, std::string_view casting = "same_kind") {
  if (call.has("out") && BroadcastsTo(call.graph.shape(result), call.array("out").shape())) {
    result = call.graph.Broadcast(result, call.array("out").shape());
  }
  return call.ResultOrOut(result, casting);
}

StatusOr<Value> InOrder(const Call& call, Array* result) {
  const std::string_view order = call.text("order");
  if (order == "K") return result;
  if (order != "C" && order != "F" && order != "A")
    return InvalidArgument("order must be 'C', 'F', 'A' or 'K', not '{}'", order);
  const auto is_column_major = [](const Array* array) { return IsColumnMajor(*array); };
  const bool by_columns =
      order == "F" || (order == "A" && std::ranges::all_of(call.arrays(), is_column_major));
  return LaidOut(result, by_columns ? ColumnMajorOrder(result->rank()) : AllAxes(result->rank()));
}

StatusOr<Value> CallUfunc(Call& call, const Ufunc& ufunc) {
  Values operands = ufunc.arity == 1 ? Values{call.value("x")} : Values{call.value("x1"), call.value("x2")};
  const std::string_view casting = call.text("casting");
  BITLATHE_ASSIGN(NodeId result, Compute(call.context, ufunc, std::move(operands), call.dtype(), casting));
  if (!call.has("where") && !call.has("out")) return InOrder(call, call.Result(result));
  if (!call.has("where")) return Deliver(call, result, casting);

  if (!call.has("out")) return InvalidArgument("where= needs out=, for the elements that it leaves alone");
  Builder& graph = call.graph;
  const Array& out = call.array("out");
  BITLATHE_TRY(CheckCast(call.array("where").dtype(), DType::kBool, "safe"));
  BITLATHE_TRY(CheckCast(graph.dtype(result), out.dtype(), casting));
  BITLATHE_TRY(CheckBroadcast({call.Result(result), call.value("where"), call.value("out")}));
  BITLATHE_ASSIGN(const NodeId old, ToNode(call.context, call.value("out")));
  return Deliver(call,
                 graph.Apply(Op::kSelect, {call.node("where"), graph.Convert(result, out.dtype()), old}));
}

StatusOr<Value> Where(Call& call) {
  if (call.has("x") != call.has("y")) return InvalidArgument("np.where needs both x and y, or neither");
  if (!call.has("x")) return Invoke(call.context, "np.nonzero", {{call.value("condition")}});
  const Values choices = {call.value("x"), call.value("y")};
  BITLATHE_TRY(CheckBroadcast({call.value("condition"), choices[0], choices[1]}));
  const DType dtype = ResultType(choices);
  NodeIds operands = {call.graph.Truth(call.node("condition"))};
  for (const Value& choice : choices) {
    // Unlike a ufunc, np.where casts a Python integer that does not fit.
    BITLATHE_ASSIGN(const NodeId node,
                    ToNode(call.context, choice, IsFloat(dtype) ? std::optional(dtype) : std::nullopt));
    operands.push_back(call.graph.Convert(node, dtype));
  }
  return call.NewLikeArguments(call.graph.Apply(Op::kSelect, operands));
}

StatusOr<Value> Clip(Call& call) {
  if ((call.has("a_min") || call.has("a_max")) && (call.has("min") || call.has("max"))) {
    return InvalidArgument("np.clip takes a_min and a_max, or min and max, but not both");
  }
  Value low = call.value(call.has("min") ? "min" : "a_min");
  Value high = call.value(call.has("max") ? "max" : "a_max");
  if (const DType own = call.array("a").dtype(); IsInteger(own)) {
    if (low.is<Int>() && low.as<Int>() <= MinOf(own)) low = None{};
    if (high.is<Int>() && high.as<Int>() >= MaxOf(own)) high = None{};
  }
  const DType dtype = call.dtype().value_or(ResultType(Values{call.value("a"), low, high}));
  const std::string_view casting = call.text("casting");
  BITLATHE_TRY(CheckCast(call.value("a"), dtype, casting));
  NodeId result = call.graph.Convert(call.node("a"), dtype);
  // Between two single bounds NumPy only compares, so a zero keeps its sign at a bound of zero.
  const auto is_single = [](const Value& bound) {
    return bound.IsNumber() || (bound.array() != nullptr && bound.array()->type.element_count() == 1);
  };
  const bool keeps_zeros = IsFloat(dtype) && is_single(low) && is_single(high);
  for (const auto& [name, bound] : {std::pair("np.maximum", low), std::pair("np.minimum", high)}) {
    if (bound.is<None>()) continue;
    const NodeId before = result;
    BITLATHE_ASSIGN(result,
                    Compute(call.context, FindUfunc(name), {call.Result(before), bound}, dtype, casting));
    if (!keeps_zeros || (bound.IsNumber() && bound.real() != 0)) continue;
    result = call.graph.Apply(Op::kSelect, {call.graph.Apply(Op::kEq, {before, result}), before, result});
  }
  return Deliver(call, result, casting);
}

// By repeated products, as NumPy does: past 10^22 they differ from pow's.
double PowerOfTen(int64_t exponent) {
  double power = 1;
  for (; exponent > 0 && std::isfinite(power); --exponent) power *= 10;
  return power;
}

StatusOr<Value> Round(Call& call) {
  Builder& graph = call.graph;
  const NodeId x = call.node("a");
  const DType dtype = graph.dtype(x);
  const int64_t decimals = std::max<int64_t>(call.integer("decimals"), -1000);
  // Except where it is np.rint, NumPy's result keeps the byte order.
  const auto deliver = [&](NodeId node, const AxisOrder& order) -> StatusOr<Value> {
    if (call.has("out")) return Deliver(call, node);
    return LaidOut(call.Result(node, call.array("a").big_endian), order);
  };
  if (IsInteger(dtype) && decimals >= 0) return deliver(x, KeptOrder(call.array("a")));
  if (decimals == 0) {
    BITLATHE_ASSIGN(const NodeId rounded, Compute(call.context, FindUfunc("np.rint"), {call.value("a")}));
    return Deliver(call, rounded);
  }
  if (dtype == DType::kBool) return InvalidArgument("np.round is not defined for bool with decimals");
  const DType real = IsFloat(dtype) ? dtype : DType::kFloat64;
  const NodeId scale = graph.Real(real, PowerOfTen(std::abs(decimals)));
  const NodeId scaled = graph.Apply(decimals > 0 ? Op::kMul : Op::kDiv, {graph.Convert(x, real), scale});
  const NodeId rounded =
      graph.Apply(decimals > 0 ? Op::kDiv : Op::kMul, {graph.Apply(Op::kRint, {scaled}), scale});
  return deliver(graph.Convert(rounded, dtype), AnyOrder(call.array("a")));
}

std::string Summary(const Ufunc& ufunc) {
  std::string_view types = "Any type.";
  if (ufunc.types == kNumbers) types = "Integers and floats.";
  if (ufunc.types == kBitTypes) types = "Integers and bools.";
  switch (ufunc.loop) {
    case Loop::kBoolAsInt8:
      types = ufunc.types == kIntegers ? "Integers; bools act as `int8`." : "Any type; bools act as `int8`.";
      break;
    case Loop::kBitCount: types = "Integers and bools; gives `uint8`."; break;
    case Loop::kSmallestFloat: types = "An integer becomes the narrowest float that holds it."; break;
    case Loop::kIntegerAsFloat64: types = "Integers give `float64`."; break;
    case Loop::kComparison: types = "Any type; exact for any two integers, Python's included."; break;
    default: break;
  }
  return fmt::format("{} {}", ufunc.note, types);
}

}  // namespace

Family ElementwiseFamily() {
  constexpr std::string_view kUnary =
      "x: operand, out: out = None, dtype: dtype = None, casting: str = 'same_kind', where: array = None, "
      "order: str = 'K'";
  constexpr std::string_view kBinary =
      "x1: operand, x2: operand, out: out = None, dtype: dtype = None, casting: str = 'same_kind', where: "
      "array = None, order: str = 'K'";
  // clang-format off
  Family family = {"Elementwise", {
    {"np.where", "condition: array, x: operand = None, y: operand = None", Where,
     "Without `x` and `y` it is `np.nonzero`. As in NumPy, a Python integer that does not fit their type wraps."},
    {"np.clip .clip", "a: array, a_min: operand = None, a_max: operand = None, out: out = None, min: operand = None, max: operand = None, dtype: dtype = None, casting: str = 'same_kind'", Clip,
     "`minimum(maximum(a, min), max)`. A Python integer beyond the type's range on its own side does not clip."},
    {"np.round np.around .round", "a: array, decimals: int = 0, out: out = None", Round, "Ties go to even. Integers keep their type."},
  }};
  // clang-format on
  for (const Ufunc& ufunc : Ufuncs()) {
    family.functions.push_back({ufunc.names, ufunc.arity == 1 ? kUnary : kBinary,
                                [&ufunc](Call& call) { return CallUfunc(call, ufunc); }, Summary(ufunc)});
  }
  return family;
}

}  // namespace bitlathe::frontend
