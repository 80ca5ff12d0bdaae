#include "compiler/frontend/numpy/coerce.h"

#include <limits>
#include <utility>

#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// Makes an array of nested sequences of numbers and arrays.
class NestedSequence {
 public:
  NestedSequence(Context& context, std::optional<DType> dtype)
      : context_(context), dtype_(dtype), infer_dtype_(!dtype) {}

  StatusOr<NodeId> Build(const Value& value) {
    BITLATHE_ASSIGN(const Shape shape, Inspect(value, 0));
    BITLATHE_TRY(CheckShape(shape));
    const DType dtype = dtype_.value_or(DType::kFloat64);
    if (has_arrays_) return Stack(value, dtype);
    const Tensor tensor = Tensor::Allocate({dtype, shape});
    int64_t position = 0;
    BITLATHE_TRY(Fill(value, tensor, position));
    return context_.graph.Constant(tensor);
  }

 private:
  void Meet(DType dtype) {
    if (infer_dtype_) dtype_ = Promote(dtype_.value_or(dtype), dtype);
  }

  StatusOr<Shape> Inspect(const Value& value, int depth) {
    BITLATHE_TRY(context_.Spend());
    if (const Array* array = value.array()) {
      has_arrays_ = true;
      Meet(array->dtype());
      return array->shape();
    }
    if (value.IsNumber()) {
      if (!infer_dtype_) return Shape{};
      BITLATHE_ASSIGN(const DType dtype, DefaultType(value));
      Meet(dtype);
      return Shape{};
    }
    const Values* items = value.sequence();
    if (items == nullptr) return InvalidArgument("expected an array or a number, not {}", Describe(value));
    if (depth == kMaxRank)
      return InvalidArgument("the nested sequence is past the rank limit of {}", kMaxRank);
    Shape shape;
    for (const Value& item : *items) {
      BITLATHE_ASSIGN(const Shape item_shape, Inspect(item, depth + 1));
      if (&item != &items->front() && item_shape != shape) {
        return InvalidArgument("cannot make an array of a ragged sequence: its items have shapes {} and {}",
                               ToString(shape), ToString(item_shape));
      }
      shape = item_shape;
    }
    shape.insert(shape.begin(), std::ssize(*items));
    return shape;
  }

  static Status Fill(const Value& value, const Tensor& tensor, int64_t& position) {
    if (const Values* items = value.sequence()) {
      for (const Value& item : *items) BITLATHE_TRY(Fill(item, tensor, position));
      return OkStatus();
    }
    BITLATHE_ASSIGN(const Bits bits, NumberAsElement(value, tensor.dtype()));
    tensor.Set(position++, bits);
    return OkStatus();
  }

  StatusOr<NodeId> Stack(const Value& value, DType dtype) {
    Builder& graph = context_.graph;
    const Values* items = value.sequence();
    if (items == nullptr || items->empty()) return ToNode(context_, value, dtype);
    NodeIds rows;
    for (const Value& item : *items) {
      BITLATHE_ASSIGN(const NodeId row, Stack(item, dtype));
      rows.push_back(graph.InsertAxis(row, 0, 1));
    }
    return graph.Join(rows, 0);
  }

  Context& context_;
  std::optional<DType> dtype_;
  bool infer_dtype_;
  bool has_arrays_ = false;
};

StatusOr<int64_t> Narrow(const Int& integer, Overflow overflow) {
  if (integer.fits_slong_p()) return integer.get_si();
  if (overflow == Overflow::kRefuse) return InvalidArgument("{} does not fit in int64", integer.get_str());
  return integer < 0 ? std::numeric_limits<int64_t>::min() : std::numeric_limits<int64_t>::max();
}

StatusOr<Tensor> KnownArray(Context& context, Array& array, Purpose purpose = Purpose::kShape) {
  BITLATHE_ASSIGN(const NodeId node, Read(context, array));
  return context.Known(node, purpose);
}

}  // namespace

StatusOr<Array*> ToArray(Context& context, const Value& value) {
  if (Array* array = value.array()) return array;
  BITLATHE_ASSIGN(const NodeId node, ToNode(context, value));
  return NewArray(context, node);
}

StatusOr<NodeId> ToNode(Context& context, const Value& value, std::optional<DType> dtype) {
  Array* array = value.array();
  if (array == nullptr) return NestedSequence(context, dtype).Build(value);
  BITLATHE_ASSIGN(const NodeId node, Read(context, *array));
  return context.graph.Convert(node, dtype.value_or(array->dtype()));
}

StatusOr<Value> ToOperand(Context& context, const Value& value) {
  if (value.IsNumber()) return value;
  return ToArray(context, value);
}

StatusOr<ElementType> ToElementType(const Value& value) {
  if (value.is<ElementType>())
    return ElementType{value.as<ElementType>().dtype, value.as<ElementType>().big_endian};
  if (value.is<std::string_view>()) return ParseElementType(value.as<std::string_view>());
  if (value.is<Symbol>()) return ParseElementType(value.as<Symbol>().name);  // Python's int, float and bool.
  return InvalidArgument("expected a type such as np.uint8, not {}", Describe(value));
}

StatusOr<Values> ToItems(Context& context, const Value& value) {
  if (value.sequence() != nullptr || IsKind(value, Collection::kDict)) {
    Collection::StandsFor& stands_for = value.collection()->stands_for;
    if (stands_for == Collection::kUsedIterator)
      return InvalidArgument("this iterator has been used already: make a list of it to use it twice");
    if (stands_for == Collection::kIterator) stands_for = Collection::kUsedIterator;
    const Values& items = value.sequence() != nullptr ? *value.sequence() : value.collection()->keys;
    BITLATHE_TRY(context.Spend(std::ssize(items)));
    return items;
  }
  Array* array = value.array();
  if (array == nullptr || array->rank() == 0)
    return InvalidArgument("cannot iterate over {}", Describe(value));
  BITLATHE_TRY(context.Spend(array->shape()[0]));
  View row = View::Identity(array->shape());
  row.axes.erase(row.axes.begin());
  Values rows;
  for (; row.starts[0] < array->shape()[0]; ++row.starts[0]) {
    BITLATHE_ASSIGN(Array * item, ViewOf(context, *array, row));
    rows.emplace_back(item->rank() == 0 ? NewResult(context, item->node) : item);
  }
  return rows;
}

StatusOr<Value> ToNumber(Context& context, const Value& value) {
  if (value.IsNumber()) return value;
  Array* array = value.array();
  if (array == nullptr || array->type.element_count() != 1) {
    return InvalidArgument("expected one number, not {}", Describe(value));
  }
  BITLATHE_ASSIGN(const Tensor tensor, KnownArray(context, *array));
  return ElementAsNumber(tensor.dtype(), tensor.At(0));
}

StatusOr<Int> ToInt(Context& context, const Value& value) {
  const Array* array = value.array();
  if (!value.IsInteger() && (array == nullptr || array->rank() > 0 || !IsInteger(array->dtype()))) {
    return InvalidArgument("expected an integer, not {}", Describe(value));
  }
  BITLATHE_ASSIGN(const Value number, ToNumber(context, value));
  return number.integer();
}

StatusOr<int64_t> ToInt64(Context& context, const Value& value, Overflow overflow) {
  BITLATHE_ASSIGN(const Int integer, ToInt(context, value));
  return Narrow(integer, overflow);
}

StatusOr<Dims> ToIntegers(Context& context, const Value& value, Overflow overflow) {
  Dims integers;
  if (Array* array = value.array(); array != nullptr && array->rank() > 0) {
    if (array->rank() > 1 || !(IsInteger(array->dtype()) || array->shape()[0] == 0)) {
      return InvalidArgument("expected a list of integers, not {}", Describe(value));
    }
    BITLATHE_TRY(context.Spend(array->shape()[0]));
    BITLATHE_ASSIGN(const Tensor tensor, KnownArray(context, *array));
    for (int64_t i = 0; i < array->shape()[0]; ++i) {
      BITLATHE_ASSIGN(integers.emplace_back(), Narrow(ElementAsInt(tensor.dtype(), tensor.At(i)), overflow));
    }
    return integers;
  }
  const std::span<const Value> items = value.sequence() != nullptr ? *value.sequence() : std::span(&value, 1);
  BITLATHE_TRY(context.Spend(std::ssize(items)));
  for (const Value& item : items) {
    BITLATHE_ASSIGN(integers.emplace_back(), ToInt64(context, item, overflow));
  }
  return integers;
}

StatusOr<bool> ToTruth(Context& context, const Value& value) {
  if (value.IsNumber()) return value.real() != 0;
  if (value.is<std::string_view>()) return !value.as<std::string_view>().empty();
  if (const Collection* collection = value.collection())
    return collection->stands_for >= Collection::kIterator || !collection->items.empty();
  if (value.compound() != nullptr)
    return InvalidArgument("the truth of {} is not supported", Describe(value));
  Array* array = value.array();
  if (array == nullptr) return !value.is<None>();
  if (array->type.element_count() != 1) {
    return InvalidArgument("the truth of {} is ambiguous: use np.where, & or |", Describe(value));
  }
  BITLATHE_ASSIGN(const Tensor tensor, KnownArray(context, *array, Purpose::kCondition));
  return ElementAsNumber(tensor.dtype(), tensor.At(0)).real() != 0;
}

}  // namespace bitlathe::frontend
