#include "compiler/frontend/text/members.h"

#include <algorithm>
#include <array>
#include <limits>
#include <numbers>
#include <optional>

#include "compiler/frontend/numpy/compound.h"
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/numpy/subscript.h"
#include "compiler/frontend/text/builtins.h"
#include "compiler/frontend/text/identity.h"
#include "compiler/frontend/text/operators.h"

namespace bitlathe::frontend {
namespace {

// Stands for everything that serves only in annotations.
constexpr Symbol kAnnotation = {"typing"};

struct OutOfScope {
  std::string_view names;  // Each has a space on both sides.
  std::string_view reason;
};

constexpr auto kOutOfScope = std::to_array<OutOfScope>({
    {" linalg ", "linear algebra beyond products is out of scope"},
    {" exp exp2 expm1 log log2 log10 log1p logaddexp sin cos tan arcsin arccos arctan arctan2 sinh cosh tanh "
     "arcsinh "
     "arccosh arctanh cbrt hypot angle float_power fft ",
     "transcendental functions are out of scope"},
    {" gradient grad ", "gradients are out of scope"},
    {" str_ bytes_ char strings ", "strings are out of scope"},
});

Status RefuseAttribute(const Value& object, std::string_view name) {
  const std::string spelled = object.is<Symbol>() ? fmt::format("{}.{}", object.as<Symbol>().name, name)
                                                  : fmt::format(".{} of {}", name, Describe(object));
  if (name == "outer") return InvalidArgument("{} is not supported: broadcast a[:, None] with b", spelled);
  for (const auto& [names, reason] : kOutOfScope) {
    if (names.find(fmt::format(" {} ", name)) != names.npos)
      return InvalidArgument("{} is not supported: {}", spelled, reason);
  }
  return InvalidArgument("{} is not supported: docs/operations.md lists what is", spelled);
}

std::optional<Value> NumPyConstant(Context& context, std::string_view name) {
  if (name == "newaxis") return Value(None{});
  if (name == "nan") return std::numeric_limits<double>::quiet_NaN();
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "pi") return std::numbers::pi;
  if (name == "e") return std::numbers::e;
  if (name == "little_endian") return true;
  if (name == "True_" || name == "False_")
    return NewResult(context, context.graph.Integer(DType::kBool, name == "True_" ? 1 : 0));
  if (name == "s_") return Symbol{"np.s_"};
  if (name == "typing") return kAnnotation;
  if (name == "complex64" || name == "csingle") return ComplexType(context, {DType::kFloat32});
  if (name == "complex128" || name == "cdouble") return ComplexType(context, {DType::kFloat64});
  // Shorter spellings, such as "u1", are codes and not attributes.
  if (const StatusOr<ElementType> type = ParseElementType(name); type.ok() && name.size() > 2)
    return ElementType{.dtype = type->dtype, .is_class = true};
  return std::nullopt;
}

std::optional<Value> SymbolAttribute(Context& context, const Symbol& symbol, std::string_view name) {
  if (symbol.name == kAnnotation.name) return kAnnotation;
  std::string path = fmt::format("{}.{}", symbol.name, name);
  if (IsInLibrary(path) || IsIntrinsic(path) || IsLibraryModule(path) || IsClass(path) ||
      (symbol.name == "np" && IsBuiltin(path)))
    return Symbol{context.Text(std::move(path))};
  if (path == "bl.bfloat16") return ElementType{.dtype = DType::kBfloat16, .is_class = true};
  return symbol.name == "np" ? NumPyConstant(context, name) : std::nullopt;
}

std::optional<Value> ArrayAttribute(Context& context, const Array& array, std::string_view name) {
  if (name == "shape") return context.IntegerTuple(array.shape());
  if (name == "ndim") return array.rank();
  if (name == "size") return array.type.element_count();
  if (name == "dtype") return array.element_type();
  if (name == "itemsize") return ByteSize(array.dtype());
  if (name == "nbytes") return array.type.byte_size();
  return std::nullopt;
}

// NumPy's stride along an axis of one element, or of an empty array, follows no rule, and is never used.
StatusOr<Value> Strides(Context& context, const Array& array) {
  if (array.strides && std::ranges::all_of(array.shape(), [](int64_t extent) { return extent > 1; }))
    return context.IntegerTuple(*array.strides);
  return InvalidArgument("the strides of this {} are not known: work them out from its shape",
                         ToString(array.type));
}

std::optional<Value> TypeAttribute(ElementType type, std::string_view name) {
  if (name == "itemsize") return ByteSize(type.dtype);
  if (name == "name") return DTypeName(type.dtype);
  if (name == "type") return ElementType{.dtype = type.dtype, .is_class = true};
  if (name == "names") return Value(None{});
  if (name != "kind") return std::nullopt;
  if (IsInteger(type.dtype)) return IsSigned(type.dtype) ? "i" : "u";
  return IsFloat(type.dtype) ? "f" : "b";
}

std::optional<Value> CompoundAttribute(Context& context, const CompoundArray& array, std::string_view name) {
  if (name == "shape") return context.IntegerTuple(array.shape());
  if (name == "ndim") return array.storage->rank() - 1;
  if (name == "size") return ElementCount(array.shape());
  if (name == "dtype") return array.type;
  if (name == "itemsize") return array.type->itemsize;
  if (name == "nbytes") return array.storage->type.byte_size();
  return std::nullopt;
}

std::optional<Value> CompoundTypeAttribute(Context& context, const CompoundType& type,
                                           std::string_view name) {
  if (name == "itemsize") return type.itemsize;
  // Of any but a record, the spelling is like '<c8'.
  if (name == "kind")
    return type.kind == CompoundType::kRecord ? "V" : std::string_view(type.spelling).substr(2, 1);
  if (name != "names") return std::nullopt;
  if (type.kind != CompoundType::kRecord) return Value(None{});
  Values names;
  for (const CompoundType::Field& field : type.fields) names.emplace_back(std::string_view(field.name));
  context.Hold(std::ssize(names) * static_cast<int64_t>(sizeof(Value)));
  return context.Tuple(std::move(names));
}

std::optional<Value> Field(const Collection& collection, std::string_view name) {
  constexpr std::array<std::string_view, 3> kSliceFields = {"start", "stop", "step"};
  for (size_t i = 0; i < collection.items.size(); ++i) {
    const bool is_slice = collection.kind == Collection::kSlice;
    if (name == (is_slice ? kSliceFields[i] : collection.keys[i].as<std::string_view>()))
      return collection.items[i];
  }
  return std::nullopt;
}

// Arrays' methods are in the library, and the others' among the builtins.
std::optional<Value> Method(Context& context, const Value& object, std::string_view name) {
  std::string_view owner = "?";
  if (object.IsArray()) owner = "";
  if (object.IsInteger()) owner = "int";
  if (object.is<ElementType>()) owner = "np.dtype";
  if (IsKind(object, Collection::kList)) owner = "list";
  if (IsKind(object, Collection::kDict)) owner = "dict";
  std::string path = fmt::format("{}.{}", owner, name);
  if (!IsInLibrary(path) && (!IsBuiltin(path) || object.compound() != nullptr)) return std::nullopt;
  return Symbol{context.Text(std::move(path)), context.Own(object)};
}

// The key's position in a dict, or the dict's size.
StatusOr<size_t> FindKey(Context& context, const Collection& dict, const Value& key) {
  for (size_t i = 0; i < dict.keys.size(); ++i) {
    BITLATHE_TRY(context.Spend());
    BITLATHE_ASSIGN(const bool equal, Holds(context, "==", dict.keys[i], key));
    if (equal) return i;
  }
  return dict.keys.size();
}

// The positions that an integer or a slice picks from a sequence.
StatusOr<View> Positions(Context& context, const Values& items, const Value& index) {
  Subscript subscript{Subscript::kIndex};
  if (IsKind(index, Collection::kSlice)) {
    BITLATHE_ASSIGN(subscript, ToRange(context, *index.collection()));
  } else {
    BITLATHE_ASSIGN(subscript.start, ToInt64(context, index));
  }
  return BasicIndexView({std::ssize(items)}, {&subscript, 1});
}

}  // namespace

StatusOr<Value> Import(Context& context, std::string_view path) {
  if (const size_t dot = path.find('.'); dot != path.npos) {
    BITLATHE_ASSIGN(Value value, Import(context, path.substr(0, dot)));
    for (std::string_view rest = path.substr(dot); !rest.empty();) {
      const std::string_view name = rest.substr(1, rest.find('.', 1) - 1);
      rest.remove_prefix(name.size() + 1);
      BITLATHE_TRY(context.Spend());
      BITLATHE_ASSIGN(value, Attribute(context, value, name));
    }
    return value;
  }
  if (path == "numpy") return Symbol{"np"};
  if (path == "bitlathe") return Symbol{"bl"};
  if (path == "typing" || path == "__future__") return kAnnotation;
  return InvalidArgument("cannot import {}: a program may import only numpy, bitlathe and typing", path);
}

StatusOr<Value> Attribute(Context& context, const Value& object, std::string_view name) {
  std::optional<Value> found;
  if (object.IsArray()) {
    if (name == "T") return Invoke(context, "np.transpose", {{object}});
    if (name == "mT") return Invoke(context, "np.matrix_transpose", {{object}});
    if (name == "real") return Invoke(context, "np.real", {{object}});
    if (name == "imag") return Invoke(context, "np.imag", {{object}});
  }
  if (const Array* array = object.array()) {
    if (name == "strides") return Strides(context, *array);
    found = ArrayAttribute(context, *array, name);
  } else if (const CompoundArray* compound = object.compound()) {
    found = CompoundAttribute(context, *compound, name);
  } else if (const CompoundType* type = object.compound_type()) {
    found = CompoundTypeAttribute(context, *type, name);
  } else if (object.is<Symbol>()) {
    found = SymbolAttribute(context, object.as<Symbol>(), name);
  } else if (object.is<ElementType>()) {
    found = TypeAttribute(object.as<ElementType>(), name);
  } else if (IsKind(object, Collection::kRecord) || IsKind(object, Collection::kSlice)) {
    found = Field(*object.collection(), name);
  }
  if (!found) found = Method(context, object, name);
  if (!found) return RefuseAttribute(object, name);
  return *found;
}

StatusOr<Value> Item(Context& context, const Value& object, const Value& index) {
  if (Array* array = object.array()) return GetItem(context, *array, index);
  if (object.compound() != nullptr) return InvokeOverload(context, "operator.getitem", {{object, index}});
  if (const Values* items = object.sequence()) {
    BITLATHE_ASSIGN(const View view, Positions(context, *items, index));
    if (view.axes.empty()) return (*items)[view.starts[0]];
    BITLATHE_TRY(context.Spend(view.axes[0].count));
    Values picked;
    for (int64_t i = 0; i < view.axes[0].count; ++i)
      picked.push_back((*items)[view.starts[0] + i * view.axes[0].step]);
    return StandingFor(object.collection()->stands_for,
                       context.Collect(object.collection()->kind, std::move(picked)));
  }
  if (IsKind(object, Collection::kDict)) {
    const Collection& dict = *object.collection();
    BITLATHE_ASSIGN(const size_t position, FindKey(context, dict, index));
    if (position == dict.keys.size())
      return InvalidArgument("the dict has no key equal to {}", Describe(index));
    return dict.items[position];
  }
  if (object.is<Symbol>()) {
    const std::string_view name = object.as<Symbol>().name;
    if (name == "np.s_") return index;
    if (name == kAnnotation.name || IsClass(name)) return kAnnotation;
  }
  return InvalidArgument("cannot subscript {}", Describe(object));
}

Status AssignItem(Context& context, const Value& object, const Value& index, const Value& value) {
  if (Array* array = object.array()) return SetItem(context, *array, index, value);
  if (object.compound() != nullptr)
    return InvokeOverload(context, "core.setitem", {{object, index, value}}).status();
  if (IsKind(object, Collection::kDict)) {
    Collection& dict = *object.collection();
    BITLATHE_ASSIGN(const size_t position, FindKey(context, dict, index));
    if (position == dict.keys.size()) dict.keys.push_back(index);
    dict.items.resize(dict.keys.size());
    dict.items[position] = value;
    return OkStatus();
  }
  if (!IsKind(object, Collection::kList)) return InvalidArgument("cannot assign into {}", Describe(object));
  Values& items = object.collection()->items;
  BITLATHE_ASSIGN(const View view, Positions(context, items, index));
  BITLATHE_ASSIGN(const Values values, view.axes.empty() ? Values{value} : ToItems(context, value));
  const View::Axis along = view.axes.empty() ? View::Axis{} : view.axes[0];
  if (values.size() != along.count) {
    return InvalidArgument(
        "cannot assign {} items to a slice of {}: use insert, extend or pop to resize a list", values.size(),
        along.count);
  }
  for (int64_t i = 0; i < along.count; ++i) items[view.starts[0] + i * along.step] = values[i];
  return OkStatus();
}

StatusOr<Value> MakeDict(Context& context, const Value& pairs) {
  Value dict = context.Collect(Collection::kDict, {});
  BITLATHE_ASSIGN(const Values items, ToItems(context, pairs));
  for (const Value& item : items) {
    const Values* pair = item.sequence();
    if (pair == nullptr || pair->size() != 2)
      return InvalidArgument("a dict is made of pairs, not {}", Describe(item));
    BITLATHE_TRY(AssignItem(context, dict, pair->front(), pair->back()));
  }
  return dict;
}

}  // namespace bitlathe::frontend
