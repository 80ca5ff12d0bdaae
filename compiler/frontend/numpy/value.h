// The Python values that a program computes with while it is specialised.
#pragma once

#include <gmpxx.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/base/shape.h"

namespace bitlathe::frontend {

class Value;
struct Array;
struct Closure;
struct Collection;
struct CompoundArray;
struct CompoundType;

struct None {};
struct Ellipsis {};
using Int = mpz_class;

// A NumPy dtype. Byte order matters only where bytes are seen, as in `view`.
struct ElementType {
  DType dtype = DType::kFloat64;
  bool big_endian = false;
  bool is_class = false;  // np.uint8, as against np.dtype(np.uint8). ToElementType clears it.

  bool operator==(const ElementType&) const = default;
};

// Something built in, by name: "np", "np.add", "len", or a method such as ".sum" with its receiver.
struct Symbol {
  std::string_view name;
  const Value* receiver = nullptr;
};

// What a value points to belongs to the Context, so cycles leak nothing and depth costs no stack.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): each of these is a value.
  Value(None none = {});
  Value(Ellipsis ellipsis);
  Value(bool flag);
  Value(int integer);
  Value(int64_t integer);
  Value(Int integer);
  Value(double real);
  Value(std::string_view text);
  Value(const char* text);
  Value(ElementType type);
  Value(Array* array);
  Value(Collection* collection);
  Value(CompoundArray* array);
  Value(const CompoundType* type);
  Value(Symbol symbol);
  Value(const Closure* closure);
  // NOLINTEND(google-explicit-constructor)

  // Out of line, since a variant's are costly to compile in every file.
  Value(const Value& other);
  Value(Value&& other) noexcept;
  Value& operator=(const Value& other);
  Value& operator=(Value&& other) noexcept;
  ~Value();

  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(content_);
  }
  template <typename T>
  const T& as() const {
    return std::get<T>(content_);
  }

  // Each is null for a value of another kind. A sequence is a list or a tuple.
  Array* array() const;
  CompoundArray* compound() const;
  const CompoundType* compound_type() const;
  Collection* collection() const;
  const std::vector<Value>* sequence() const;

  // Of any element type.
  bool IsArray() const { return is<Array*>() || is<CompoundArray*>(); }

  // Python's own numbers, which are weak in NumPy's promotion. A bool is an integer too.
  bool IsInteger() const { return is<Int>() || is<bool>(); }
  bool IsNumber() const { return IsInteger() || is<double>(); }
  Int integer() const;
  double real() const;

 private:
  std::variant<None, Ellipsis, bool, Int, double, std::string_view, ElementType, Array*, Collection*, Symbol,
               const Closure*, CompoundArray*, const CompoundType*>
      content_;
};

using Values = std::vector<Value>;

struct Collection {
  enum Kind : uint8_t {
    kTuple,
    kList,
    kDict,
    kSlice,   // The items are start, stop and step.
    kRecord,  // The keys are attributes, as in what np.iinfo returns.
  };

  // Python's lazy sequences are worked out at once, into a list or a tuple.
  enum StandsFor : uint8_t { kItself, kRange, kDictView, kIterator, kUsedIterator };

  Kind kind;
  Values items;
  Values keys;  // Of a dict or a record: one for each item.
  StandsFor stands_for = kItself;
};

bool IsKind(const Value& value, Collection::Kind kind);

// Marks a new list or tuple, and returns it.
Value StandingFor(Collection::StandsFor lazy, Value sequence);

// The nearest double, or an infinity.
double NearestDouble(const Int& integer);

Int ElementAsInt(DType dtype, Bits bits);
Int MinOf(DType integer_type);
Int MaxOf(DType integer_type);

// One element as a Python bool, int or float.
Value ElementAsNumber(DType dtype, Bits bits);

// For messages: "a list", "the float 1.5", "uint8[4, 3]".
std::string Describe(const Value& value);

}  // namespace bitlathe::frontend
