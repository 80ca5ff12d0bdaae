#include "compiler/frontend/numpy/compound.h"

#include <utility>

#include "compiler/frontend/numpy/float_sum.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

const CompoundType& TypeArgument(const Call& call) { return *call.value("dtype").compound_type(); }

StatusOr<Value> MakeType(Call& call) {
  BITLATHE_ASSIGN(const CompoundType* type,
                  ToCompoundType(call.context, call.value("spec"), call.flag("align")));
  if (type != nullptr) return type;
  return ToElementType(call.value("spec"));
}

StatusOr<Value> Wrap(Call& call) {
  BITLATHE_ASSIGN(CompoundArray * array, AsCompound(call.context, call.array("storage"), TypeArgument(call)));
  if (call.text("form") == "scalar") array->form = CompoundArray::kScalar;
  if (call.text("form") == "python") array->form = CompoundArray::kPythonComplex;
  return array;
}

StatusOr<Value> DescribeField(Call& call) {
  BITLATHE_ASSIGN(const CompoundType::Field* field, FindField(TypeArgument(call), call.text("name")));
  return call.context.Tuple(
      {field->offset, field->size, call.context.IntegerTuple(field->shape), field->type});
}

// The pairs lie in memory as the real parts do.
StatusOr<Value> Pairs(Call& call) {
  Builder& graph = call.graph;
  const Array& real = call.array("real");
  const int last = real.rank();
  BITLATHE_TRY(CheckShape(ReplaceAxis(ReplaceAxis({0, 2}, 0, real.shape()), last, {2})));
  const NodeId imaginary = graph.Broadcast(call.node("imag"), real.shape());
  const NodeId pairs =
      graph.Join({graph.InsertAxis(call.node("real"), last, 1), graph.InsertAxis(imaginary, last, 1)}, last);
  AxisOrder order = KeptOrder(real);
  if (order) order->push_back(last);
  return LaidOut(NewArray(call.context, pairs), order);
}

StatusOr<Value> MultiplyAdd(Call& call) {
  return call.Result(call.graph.Apply(Op::kMulAdd, {call.node("a"), call.node("b"), call.node("c")}));
}

StatusOr<Value> SumOfPart(Call& call) {
  const Array& part = call.array("part");
  Dims axes = call.has("axis") ? call.integers("axis") : AllAxes(part.rank());
  std::ranges::sort(axes);
  BITLATHE_ASSIGN(
      const NodeId totals,
      InNumPysOrder(call.context, {.source = &part, .terms = call.node("part"), .axes = axes, .lanes = 4}));
  return LaidOut(NewArray(call.context, totals), Without(IterationOrder(part), axes));
}

}  // namespace

StatusOr<CompoundArray*> AsCompound(Context& context, Array& array, const CompoundType& type) {
  if (array.rank() == 0 || array.shape().back() * ByteSize(array.dtype()) != type.itemsize) {
    return InvalidArgument("the last axis of {} must have the {} bytes of one {:.200}", ToString(array.type),
                           type.itemsize, type.spelling);
  }
  Array* storage = &array;
  if (array.element_type() != type.unit) {
    Shape shape = array.shape();
    shape.back() = type.itemsize / ByteSize(type.unit.dtype);
    BITLATHE_TRY(CheckShape(shape));
    BITLATHE_ASSIGN(storage, BytesOf(context, array, type.unit, shape));
  }
  return context.Own(CompoundArray{&type, storage});
}

Status AddResult(Context& context, std::string name, const Value& value) {
  const CompoundArray* compound = value.compound();
  BITLATHE_ASSIGN(const NodeId node, ToNode(context, compound != nullptr ? compound->storage : value));
  std::string element;
  if (compound != nullptr) {
    const CompoundType& type = *compound->type;
    if (!type.is_ordered)
      return InvalidArgument("a result's fields must be in order, and must not overlap: return the fields");
    element = type.kind == CompoundType::kComplex ? ComplexType(context, {type.unit.dtype})->spelling
                                                  : type.spelling;
  }
  context.AddOutput(std::move(name), node, std::move(element));
  return context.Spend();
}

Family CompoundIntrinsics() {
  // clang-format off
  return {"Intrinsics", {
    {"core.dtype", "spec: any, align: bool = False", MakeType, "A type of any kind."},
    {"core.is_compound", "x: any", [](Call& c) { return Value(c.value("x").compound() != nullptr || c.value("x").compound_type() != nullptr); },
     "Of an array or a type."},
    {"core.storage", "x: any", [](Call& c) { return Value(c.value("x").compound()->storage); }, "With the extra last axis."},
    {"core.unit", "dtype: any", [](Call& c) { return Value(TypeArgument(c).unit); }, "The type of the storage."},
    {"core.compound", "storage: array, dtype: any, form: str = 'array'", Wrap, "AsCompound. The other forms are `scalar` and `python`."},
    {"core.field", "dtype: any, name: str", DescribeField, "Its offset, bytes, shape and type."},
    {"core.with_fields", "dtype: any, names: any", [](Call& c) -> StatusOr<Value> { return WithFields(c.context, TypeArgument(c), *c.value("names").sequence()); },
     "WithFields."},
    {"core.pairs", "real: array, imag: array", Pairs, "New storage for complex numbers. Both have one type, and `imag` broadcasts."},
    {"core.mul_add", "a: array, b: array, c: array", MultiplyAdd, "`a * b + c`, rounded once. They have one type, and broadcast."},
    {"core.sum_of_part", "part: array, axis: axes?", SumOfPart, "In the order of NumPy's complex sum."},
  }};
  // clang-format on
}

}  // namespace bitlathe::frontend
