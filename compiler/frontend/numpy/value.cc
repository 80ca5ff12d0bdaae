#include "compiler/frontend/numpy/value.h"

#include <array>
#include <bit>
#include <cstdlib>
#include <utility>

#include "compiler/eval/evaluate.h"
#include "compiler/frontend/numpy/compound.h"

namespace bitlathe::frontend {

Value::Value(None none) : content_(none) {}
Value::Value(Ellipsis ellipsis) : content_(ellipsis) {}
Value::Value(bool flag) : content_(flag) {}
Value::Value(int integer) : Value(Int(integer)) {}
Value::Value(int64_t integer) : Value(Int(integer)) {}
Value::Value(Int integer) : content_(std::in_place_type<Int>, std::move(integer)) {}
Value::Value(double real) : content_(real) {}
Value::Value(std::string_view text) : content_(text) {}
Value::Value(const char* text) : Value(std::string_view(text)) {}
Value::Value(ElementType type) : content_(type) {}
Value::Value(Array* array) : content_(array) {}
Value::Value(Collection* collection) : content_(collection) {}
Value::Value(CompoundArray* array) : content_(array) {}
Value::Value(const CompoundType* type) : content_(type) {}
Value::Value(Symbol symbol) : content_(symbol) {}
Value::Value(const Closure* closure) : content_(closure) {}

Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value& Value::operator=(const Value& other) = default;
Value& Value::operator=(Value&& other) noexcept = default;
Value::~Value() = default;

Array* Value::array() const { return is<Array*>() ? as<Array*>() : nullptr; }

CompoundArray* Value::compound() const { return is<CompoundArray*>() ? as<CompoundArray*>() : nullptr; }

const CompoundType* Value::compound_type() const {
  return is<const CompoundType*>() ? as<const CompoundType*>() : nullptr;
}

Collection* Value::collection() const { return is<Collection*>() ? as<Collection*>() : nullptr; }

const Values* Value::sequence() const {
  return IsKind(*this, Collection::kTuple) || IsKind(*this, Collection::kList) ? &collection()->items
                                                                               : nullptr;
}

Int Value::integer() const { return is<bool>() ? Int(as<bool>() ? 1 : 0) : as<Int>(); }

double Value::real() const { return is<double>() ? as<double>() : NearestDouble(integer()); }

bool IsKind(const Value& value, Collection::Kind kind) {
  return value.collection() != nullptr && value.collection()->kind == kind;
}

double NearestDouble(const Int& integer) {
  // GMP's own conversion truncates.
  if (integer.fits_slong_p()) return static_cast<double>(integer.get_si());
  return std::strtod(integer.get_str().c_str(), nullptr);
}

Int ElementAsInt(DType dtype, Bits bits) {
  return IsSigned(dtype) ? Int(IntegerValue(dtype, bits)) : Int(bits);
}

Int MinOf(DType integer_type) {
  return ElementAsInt(integer_type, IsSigned(integer_type) ? SignBit(integer_type) : 0);
}

Int MaxOf(DType integer_type) { return {AllOnes(integer_type) >> (IsSigned(integer_type) ? 1 : 0)}; }

Value ElementAsNumber(DType dtype, Bits bits) {
  if (dtype == DType::kBool) return bits != 0;
  if (IsInteger(dtype)) return ElementAsInt(dtype, bits);
  return std::bit_cast<double>(Evaluate(Op::kCast, DType::kFloat64, dtype, {&bits, 1}));
}

Value StandingFor(Collection::StandsFor lazy, Value sequence) {
  sequence.collection()->stands_for = lazy;
  return sequence;
}

std::string Describe(const Value& value) {
  if (value.is<None>()) return "None";
  if (value.is<Ellipsis>()) return "an ellipsis";
  if (value.is<bool>()) return value.as<bool>() ? "True" : "False";
  if (value.is<Int>()) return "the int " + value.as<Int>().get_str();
  if (value.is<double>()) return fmt::format("the float {}", value.as<double>());
  if (value.is<std::string_view>()) return fmt::format("the string '{:.40}'", value.as<std::string_view>());
  if (value.is<ElementType>()) return fmt::format("the type {}", DTypeName(value.as<ElementType>().dtype));
  if (value.is<Symbol>()) return fmt::format("`{}`", value.as<Symbol>().name);
  if (const Array* array = value.array()) return ToString(array->type);
  if (const CompoundType* type = value.compound_type()) return fmt::format("the type {:.80}", type->spelling);
  if (const CompoundArray* array = value.compound()) {
    const bool is_complex = array->type->kind == CompoundType::kComplex;
    const std::string name = is_complex ? fmt::format("complex{}", 8 * array->type->itemsize) : "records";
    return name + ToString(array->shape());
  }
  if (const Collection* collection = value.collection()) {
    constexpr std::array kKinds = {"a tuple", "a list", "a dict", "a slice", "a type's limits"};
    return kKinds[collection->kind];
  }
  return "a function";
}

}  // namespace bitlathe::frontend
