// Making arrays, and asking about types.
#include <bit>
#include <cmath>

#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// Row-major unless `order` asks for something else. 'A' and 'K' follow the model, if there is one.
StatusOr<Value> NewInOrder(Call& call, NodeId node, bool big_endian, const Array* model = nullptr) {
  const std::string_view order = call.has("order") ? call.text("order") : "K";
  if (order != "C" && order != "F" && order != "A" && order != "K") {
    return InvalidArgument("order must be 'C', 'F', 'A' or 'K', not '{}'", order);
  }
  Array* array = NewArray(call.context, node, big_endian);
  if (order == "F") return LaidOut(array, ColumnMajorOrder(array->rank()));
  if (order == "C" || model == nullptr) return array;
  return LaidOut(array, order == "K" ? KeptOrder(*model) : AnyOrder(*model));
}

// `source` as `type`: itself where that is allowed, and otherwise a copy.
StatusOr<Value> Converted(Call& call, Array& source, ElementType type, bool must_copy) {
  const std::string_view order = call.has("order") ? call.text("order") : "K";
  const bool may_keep = !must_copy && type == source.element_type() && !source.is_scalar;
  if (may_keep && (order == "K" || order == "A" || (order == "F" && IsColumnMajor(source)))) return &source;
  if (may_keep && order == "C") return Contiguous(call.context, source);
  BITLATHE_ASSIGN(const NodeId node, ToNode(call.context, &source, type.dtype));
  BITLATHE_ASSIGN(Value copy, NewInOrder(call, node, type.big_endian, &source));
  if (may_keep && !source.strides) MarkMayShare(source, *copy.array());
  return copy;
}

// Promotion gives the native byte order, so only a lone array, however deeply nested, passes on its own.
bool IsBigEndian(const Call& call, const Value* source) {
  if (call.has("dtype")) return call.element_type("dtype").big_endian;
  while (source->sequence() != nullptr && source->sequence()->size() == 1)
    source = &source->sequence()->front();
  return source->array() != nullptr && source->array()->big_endian;
}

StatusOr<Value> FromObject(Call& call, const Value& object, bool must_copy) {
  if (Array* source = object.array()) {
    return Converted(call, *source, call.element_type("dtype", source->element_type()), must_copy);
  }
  BITLATHE_ASSIGN(const NodeId node, ToNode(call.context, object, call.dtype()));
  return NewInOrder(call, node, IsBigEndian(call, &object));
}

StatusOr<Value> WithMinimumRank(Call& call, const Value& value, int64_t rank) {
  Array& array = *value.array();
  if (array.rank() >= rank) return value;
  if (rank > kMaxRank) return InvalidArgument("rank {} is past the limit of {}", rank, kMaxRank);
  Shape shape = array.shape();
  shape.insert(shape.begin(), rank - array.rank(), 1);
  return ViewOf(call.context, array, View::Broadcast(array.shape(), shape));
}

StatusOr<Value> MakeArray(Call& call) {
  BITLATHE_ASSIGN(const bool must_copy, ToTruth(call.context, call.value("copy")));
  BITLATHE_ASSIGN(const Value array, FromObject(call, call.value("object"), must_copy));
  return WithMinimumRank(call, array, call.integer("ndmin"));
}

StatusOr<Value> AsArray(Call& call) {
  return FromObject(call, call.value("a"), call.has("copy") && call.flag("copy"));
}

StatusOr<Value> AsContiguousArray(Call& call) {
  BITLATHE_ASSIGN(const Value array, FromObject(call, call.value("a"), false));
  return WithMinimumRank(call, array, 1);
}

// The methods of a NumPy scalar give scalars.
StatusOr<Value> AsType(Call& call) {
  Array& source = call.array("x");
  const ElementType type = call.element_type("dtype");
  BITLATHE_TRY(CheckCast(source.dtype(), type.dtype, call.text("casting")));
  if (source.is_scalar) return call.Result(call.graph.Convert(call.node("x"), type.dtype));
  return Converted(call, source, type, call.flag("copy"));
}

StatusOr<Value> Copy(Call& call) {
  if (call.array("a").is_scalar) return call.value("a");
  return NewInOrder(call, call.node("a"), call.array("a").big_endian, &call.array("a"));
}

StatusOr<Value> Filled(Call& call, const Shape& shape, NodeId fill, bool big_endian,
                       const Array* model = nullptr) {
  BITLATHE_TRY(CheckShape(shape));
  if (!BroadcastsTo(call.graph.shape(fill), shape)) {
    return InvalidArgument("cannot fill the shape {} with {}", ToString(shape),
                           ToString(call.graph.type(fill)));
  }
  return NewInOrder(call, call.graph.Broadcast(fill, shape), big_endian, model);
}

StatusOr<Value> FillShape(Call& call, const Value& fill, std::optional<DType> dtype) {
  BITLATHE_ASSIGN(const NodeId node, ToNode(call.context, fill, dtype));
  return Filled(call, call.integers("shape"), node, IsBigEndian(call, &fill));
}

StatusOr<Value> FillLike(Call& call, const Value& fill) {
  const Array& model = call.array("a");
  const ElementType type = call.element_type("dtype", model.element_type());
  BITLATHE_ASSIGN(const NodeId node, ToNode(call.context, fill, type.dtype));
  return Filled(call, call.has("shape") ? call.integers("shape") : model.shape(), node, type.big_endian,
                &model);
}

StatusOr<int64_t> RangeLength(const Value& start, const Value& stop, const Value& step) {
  if (step.real() == 0) return InvalidArgument("the step of np.arange must not be 0");
  Int length;
  if (start.IsInteger() && stop.IsInteger() && step.IsInteger()) {
    mpz_cdiv_q(length.get_mpz_t(), Int(stop.integer() - start.integer()).get_mpz_t(),
               step.integer().get_mpz_t());
  } else {
    const double real_length = std::ceil((stop.real() - start.real()) / step.real());
    if (!std::isfinite(real_length)) return InvalidArgument("the bounds of np.arange must be finite");
    length = real_length;
  }
  if (length < 0) return 0;
  if (!length.fits_slong_p())
    return InvalidArgument("np.arange would be too big: {} elements", length.get_str());
  BITLATHE_TRY(CheckShape({length.get_si()}));
  return length.get_si();
}

// As NumPy does, continues from the first two elements: element i is `first + i * (second - first)`.
NodeId Progression(Builder& graph, DType dtype, Bits first, Bits second, int64_t length) {
  if (IsInteger(dtype)) {
    NodeId range = graph.Iota(dtype, length);
    if (second - first != 1) range = graph.Apply(Op::kMul, {range, graph.Splat(dtype, second - first)});
    return first == 0 ? range : graph.Apply(Op::kAdd, {range, graph.Splat(dtype, first)});
  }
  const NodeId head = graph.Join({graph.Splat(dtype, first, {1}), graph.Splat(dtype, second, {1})}, 0);
  if (length <= 2) return graph.Slice(head, 0, 0, length);
  const DType wide = Promote(dtype, DType::kFloat32);
  const NodeId origin = graph.Convert(graph.Splat(dtype, first), wide);
  const NodeId delta = graph.Apply(Op::kSub, {graph.Convert(graph.Splat(dtype, second), wide), origin});
  const NodeId offsets =
      graph.Apply(Op::kMul, {graph.Convert(graph.Iota(DType::kInt64, length), wide), delta});
  const NodeId range = graph.Convert(graph.Apply(Op::kAdd, {origin, offsets}), dtype);
  return graph.Join({head, graph.Slice(range, 0, 2, length - 2)}, 0);
}

StatusOr<Value> Arange(Call& call) {
  if (!call.has("start") && !call.has("stop")) return InvalidArgument("np.arange needs the argument 'stop'");
  Values bounds = {call.has("stop") && call.has("start") ? call.value("start") : Value(0),
                   call.value(call.has("stop") ? "stop" : "start"),
                   call.has("step") ? call.value("step") : Value(1)};
  DType inferred = DType::kInt64;
  for (Value& bound : bounds) {
    BITLATHE_ASSIGN(const DType dtype, bound.IsNumber() ? DefaultType(bound) : bound.array()->dtype());
    inferred = Promote(inferred, dtype);
    BITLATHE_ASSIGN(bound, ToNumber(call.context, bound));
  }
  const DType dtype = call.dtype().value_or(inferred);
  const Value& start = bounds[0];
  const Value& step = bounds[2];
  BITLATHE_ASSIGN(const int64_t length, RangeLength(start, bounds[1], step));
  if (dtype == DType::kBool && length > 2) return InvalidArgument("a range of bools has at most 2 elements");
  const Value next = start.IsInteger() && step.IsInteger() ? Value(Int(start.integer() + step.integer()))
                                                           : Value(start.real() + step.real());
  BITLATHE_ASSIGN(const Bits first, NumberAsElement(length > 0 ? start : Value(0), dtype));
  BITLATHE_ASSIGN(const Bits second, NumberAsElement(length > 1 ? next : Value(0), dtype));
  return NewArray(call.context, Progression(call.graph, dtype, first, second, length),
                  call.element_type("dtype").big_endian);
}

StatusOr<Value> CommonType(Context& context, Values operands) {
  if (operands.empty()) return InvalidArgument("np.result_type needs at least one array or type");
  for (Value& operand : operands) {
    if (operand.IsNumber() || operand.array() != nullptr) continue;
    BITLATHE_ASSIGN(const ElementType type, ToElementType(operand));
    operand = NewArray(context, context.graph.Splat(type.dtype, 0));
  }
  return ElementType{ResultType(operands)};
}

StatusOr<Value> CanCast(Call& call) {
  const Array* array = call.value("from_").array();
  BITLATHE_ASSIGN(const ElementType from,
                  array != nullptr ? array->element_type() : ToElementType(call.value("from_")));
  const ElementType to = call.element_type("to");
  const std::string_view casting = call.text("casting");
  BITLATHE_TRY(CheckCast(to.dtype, to.dtype, casting));  // Fails only for a rule that does not exist.
  return casting == "no" ? from == to : CheckCast(from.dtype, to.dtype, casting).ok();
}

StatusOr<Value> IntegerInfo(Call& call) {
  const DType dtype = call.element_type("int_type").dtype;
  if (!IsInteger(dtype)) return InvalidArgument("np.iinfo needs an integer type, not {}", DTypeName(dtype));
  return call.context.Collect(Collection::kRecord,
                              {MinOf(dtype), MaxOf(dtype), BitWidth(dtype), ElementType{dtype}},
                              {"min", "max", "bits", "dtype"});
}

StatusOr<Value> FloatInfo(Call& call) {
  const DType dtype = call.element_type("dtype").dtype;
  if (!IsFloat(dtype)) return InvalidArgument("np.finfo needs a float type, not {}", DTypeName(dtype));
  const Bits infinity = ReductionStart(Op::kMin, dtype);
  const Bits smallest_normal = infinity & -infinity;
  const int mantissa_bits = std::countr_zero(infinity);
  const auto scalar = [&](Bits bits) { return call.Result(call.graph.Splat(dtype, bits)); };
  return call.context.Collect(
      Collection::kRecord,
      {scalar((infinity - 1) | SignBit(dtype)), scalar(infinity - 1), scalar(smallest_normal),
       scalar(smallest_normal), call.Result(call.graph.Real(dtype, std::ldexp(1.0, -mantissa_bits))),
       BitWidth(dtype), mantissa_bits, std::popcount(infinity)},
      {"min", "max", "tiny", "smallest_normal", "eps", "bits", "nmant", "nexp"});
}

}  // namespace

Family CreationFamily() {
  constexpr std::string_view kOfShape = "shape: ints, dtype: dtype = None, order: str = 'C'";
  constexpr std::string_view kLike =
      "a: array, dtype: dtype = None, order: str = 'K', subok: bool = True, shape: ints = None";
  // clang-format off
  return {"Making arrays", {
    {"np.array", "object: any, dtype: dtype = None, copy: any = True, order: str = 'K', subok: bool = False, ndmin: int = 0", MakeArray,
     "From an array, a number or nested sequences. A Python number that does not fit `dtype` is refused."},
    {"np.asarray np.asanyarray", "a: any, dtype: dtype = None, order: str = None, copy: bool = None", AsArray,
     "The same, but an array of the right type is itself. A typed scalar such as `np.uint8(3)` converts likewise."},
    {"np.ascontiguousarray", "a: any, dtype: dtype = None, order: str = 'C'", AsContiguousArray,
     "A copy, unless the array is row-major already."},
    {"np.astype .astype", "x: array, dtype: dtype, order: str = 'K', casting: str = 'unsafe', subok: bool = True, copy: bool = True", AsType,
     "Integers wrap. Float to integer [truncates, then wraps](#float-to-integer)."},
    {"np.copy", "a: array, order: str = 'K', subok: bool = False", Copy, "A copy, laid out like `a`."},
    {".copy", "a: array, order: str = 'C'", Copy, "A row-major copy."},
    {"np.arange", "start: operand = None, stop: operand = None, step: operand = None, dtype: dtype = None", Arange,
     "The bounds decide a shape. The type is `int64` or `float64` unless given."},
    {"np.zeros np.empty", kOfShape, [](Call& c) { return FillShape(c, 0, c.element_type("dtype").dtype); },
     "`np.empty` gives zeros too."},
    {"np.ones", kOfShape, [](Call& c) { return FillShape(c, 1, c.element_type("dtype").dtype); }, "`float64` unless given."},
    {"np.full", "shape: ints, fill_value: any, dtype: dtype = None, order: str = 'C'",
     [](Call& c) { return FillShape(c, c.value("fill_value"), c.dtype()); }, "The fill may be an array that broadcasts."},
    {"np.zeros_like np.empty_like", kLike, [](Call& c) { return FillLike(c, 0); }, "Reads only the type and shape of `a`."},
    {"np.ones_like", kLike, [](Call& c) { return FillLike(c, 1); }, "Reads only the type and shape of `a`."},
    {"np.full_like", "a: array, fill_value: any, dtype: dtype = None, order: str = 'K', subok: bool = True, shape: ints = None",
     [](Call& c) { return FillLike(c, c.value("fill_value")); }, "Reads only the type and shape of `a`."},
    {"np.dtype", "dtype: dtype, align: bool = False", [](Call& c) { return c.value("dtype"); },
     "From a type, a name or a code such as `\">u2\"`, or the fields of a [record](#records-and-complex-numbers). It has `itemsize`, `kind`, `name`, `type` and `newbyteorder()`."},
    {"np.result_type", "*arrays_and_dtypes: any", [](Call& c) { return CommonType(c.context, c.Converted().positional); },
     "The type in which they meet. Python numbers are weak."},
    {"np.promote_types", "type1: dtype, type2: dtype", [](Call& c) { return CommonType(c.context, c.Converted().positional); }, "The same, for two types."},
    {"np.can_cast", "from_: any, to: dtype, casting: str = 'safe'", CanCast, "From a type, or the type of an array."},
    {"np.iinfo", "int_type: dtype", IntegerInfo, "Has `min`, `max`, `bits` and `dtype`."},
    {"np.finfo", "dtype: dtype", FloatInfo, "Has `min`, `max`, `eps`, `tiny`, `smallest_normal`, `bits`, `nmant` and `nexp`."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
