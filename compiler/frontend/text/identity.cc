#include "compiler/frontend/text/identity.h"

#include <algorithm>
#include <array>
#include <bit>

#include "compiler/frontend/numpy/compound.h"

namespace bitlathe::frontend {
namespace {

// CPython has one object for each of these integers.
constexpr int kLeastSharedInt = -5;
constexpr int kGreatestSharedInt = 256;

bool IsScalar(const Value& value) { return value.array() != nullptr && value.array()->is_scalar; }

bool IsScalarOf(const Value& value, DType dtype) {
  return IsScalar(value) && value.array()->dtype() == dtype;
}

// The bfloat16 of ml_dtypes has no place among NumPy's numbers.
bool IsScalarOf(const Value& value, TypeSet types) {
  return IsScalar(value) && Contains(types, value.array()->dtype()) && !IsScalarOf(value, DType::kBfloat16);
}

bool HasForm(const Value& value, CompoundArray::Form form) {
  return value.compound() != nullptr && value.compound()->form == form;
}

bool IsComplexScalar(const Value& value) {
  return HasForm(value, CompoundArray::kScalar) && value.compound()->type->kind == CompoundType::kComplex;
}

bool IsPythonComplex(const Value& value) {
  return HasForm(value, CompoundArray::kPythonComplex) ||
         (IsComplexScalar(value) && value.compound()->type->unit.dtype == DType::kFloat64);
}

bool IsReally(const Value& value, Collection::Kind kind) {
  return IsKind(value, kind) && value.collection()->stands_for == Collection::kItself;
}

struct Class {
  std::string_view name;
  bool (*has_instance)(const Value&);
};

constexpr auto kClasses = std::to_array<Class>({
    {"bool", [](const Value& v) { return v.is<bool>(); }},
    {"int", [](const Value& v) { return v.IsInteger(); }},
    {"float", [](const Value& v) { return v.is<double>() || IsScalarOf(v, DType::kFloat64); }},
    {"complex", IsPythonComplex},
    {"str", [](const Value& v) { return v.is<std::string_view>(); }},
    {"tuple", [](const Value& v) { return IsReally(v, Collection::kTuple); }},
    {"list", [](const Value& v) { return IsReally(v, Collection::kList); }},
    {"range",
     [](const Value& v) {
       return v.collection() != nullptr && v.collection()->stands_for == Collection::kRange;
     }},
    {"dict", [](const Value& v) { return IsKind(v, Collection::kDict); }},
    {"slice", [](const Value& v) { return IsKind(v, Collection::kSlice); }},
    {"np.dtype",
     [](const Value& v) {
       return v.compound_type() != nullptr || (v.is<ElementType>() && !v.as<ElementType>().is_class);
     }},
    {"np.ndarray",
     [](const Value& v) {
       return HasForm(v, CompoundArray::kArray) || (v.array() != nullptr && !IsScalar(v));
     }},
    {"np.generic", [](const Value& v) { return IsScalar(v) || HasForm(v, CompoundArray::kScalar); }},
    {"np.number", [](const Value& v) { return IsScalarOf(v, kNumbers) || IsComplexScalar(v); }},
    {"np.integer", [](const Value& v) { return IsScalarOf(v, kIntegers); }},
    {"np.signedinteger",
     [](const Value& v) { return IsScalarOf(v, kIntegers) && IsSigned(v.array()->dtype()); }},
    {"np.unsignedinteger",
     [](const Value& v) { return IsScalarOf(v, kIntegers) && IsUnsigned(v.array()->dtype()); }},
    {"np.inexact", [](const Value& v) { return IsScalarOf(v, kFloats) || IsComplexScalar(v); }},
    {"np.complexfloating", IsComplexScalar},
    {"np.floating", [](const Value& v) { return IsScalarOf(v, kFloats); }},
});

// Whether they are two spellings of one row. Some such are one object in NumPy, and some are not.
bool AreSynonyms(std::string_view a, std::string_view b) {
  for (const Family& family : Library()) {
    for (const Function& function : family.functions) {
      const std::string names = fmt::format(" {} ", function.names);
      const auto has = [&](std::string_view name) {
        return names.find(fmt::format(" {} ", name)) != names.npos;
      };
      if (has(a)) return has(b);
    }
  }
  return false;
}

// Whether Python is free to make one object of the two, or not.
bool MayBeShared(const Value& a, const Value& b) {
  if (a.compound_type() != nullptr && b.compound_type() != nullptr)
    return a.compound_type()->spelling == b.compound_type()->spelling;
  if (HasForm(a, CompoundArray::kPythonComplex) && HasForm(b, CompoundArray::kPythonComplex)) return true;
  if (a.is<double>() && b.is<double>()) return std::bit_cast<Bits>(a.real()) == std::bit_cast<Bits>(b.real());
  if (a.is<Symbol>() && b.is<Symbol>()) {
    const Symbol& first = a.as<Symbol>();
    const Symbol& second = b.as<Symbol>();
    return first.name != second.name && AreSynonyms(first.name, second.name);
  }
  if (IsReally(a, Collection::kTuple) && IsReally(b, Collection::kTuple)) {
    const auto could_be_one_literal = [](const Value& x, const Value& y) {
      return x.array() == nullptr && (IsAlike(x, y) || x.is<double>() || IsKind(x, Collection::kTuple));
    };
    return a.collection() != b.collection() &&
           std::ranges::equal(*a.sequence(), *b.sequence(), could_be_one_literal);
  }
  if (!IsAlike(a, b)) return false;
  if (a.is<Int>()) return a.as<Int>() < kLeastSharedInt || a.as<Int>() > kGreatestSharedInt;
  return a.is<std::string_view>() || (a.is<ElementType>() && a.as<ElementType>().big_endian);
}

}  // namespace

bool IsAlike(const Value& a, const Value& b) {
  if (a.array() != nullptr) return a.array() == b.array();
  if (a.compound() != nullptr) return a.compound() == b.compound();
  if (a.collection() != nullptr) return a.collection() == b.collection();
  if (a.is<bool>()) return b.is<bool>() && a.as<bool>() == b.as<bool>();
  if (a.is<Int>()) return b.is<Int>() && a.as<Int>() == b.as<Int>();
  if (a.is<ElementType>()) return b.is<ElementType>() && a.as<ElementType>() == b.as<ElementType>();
  if (a.is<Symbol>()) {
    return b.is<Symbol>() && a.as<Symbol>().name == b.as<Symbol>().name &&
           a.as<Symbol>().receiver == b.as<Symbol>().receiver;
  }
  if (a.is<std::string_view>())
    return b.is<std::string_view>() && a.as<std::string_view>() == b.as<std::string_view>();
  if (a.is<const Closure*>())
    return b.is<const Closure*>() && a.as<const Closure*>() == b.as<const Closure*>();
  return (a.is<None>() && b.is<None>()) || (a.is<Ellipsis>() && b.is<Ellipsis>());
}

StatusOr<bool> IsSameObject(Context& context, const Value& a, const Value& b) {
  if (IsScalarOf(a, DType::kBool) && IsScalarOf(b, DType::kBool)) {  // NumPy has one True_ and one False_.
    BITLATHE_ASSIGN(const bool first, ToTruth(context, a));
    BITLATHE_ASSIGN(const bool second, ToTruth(context, b));
    return first == second;
  }
  if (a.sequence() != nullptr) BITLATHE_TRY(context.Spend(std::ssize(*a.sequence())));
  if (MayBeShared(a, b)) {
    return InvalidArgument("whether {} is {} depends on what Python happens to share: compare with ==",
                           Describe(a), Describe(b));
  }
  return IsAlike(a, b);
}

bool IsClass(std::string_view name) { return std::ranges::count(kClasses, name, &Class::name) > 0; }

StatusOr<bool> IsInstance(Context& context, const Value& value, const Value& classes) {
  for (Values pending = {classes}; !pending.empty();) {
    const Value next = std::move(pending.back());
    pending.pop_back();
    if (const Values* items = next.sequence()) {
      BITLATHE_TRY(context.Spend(std::ssize(*items)));
      pending.insert(pending.end(), items->rbegin(), items->rend());
    } else if (next.is<ElementType>() && next.as<ElementType>().is_class) {
      if (IsScalarOf(value, next.as<ElementType>().dtype)) return true;
    } else if (next.is<Symbol>() && IsClass(next.as<Symbol>().name)) {
      if (std::ranges::find(kClasses, next.as<Symbol>().name, &Class::name)->has_instance(value)) return true;
    } else {
      return InvalidArgument("isinstance cannot test for {}", Describe(next));
    }
  }
  return false;
}

}  // namespace bitlathe::frontend
