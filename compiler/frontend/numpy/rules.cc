#include "compiler/frontend/numpy/rules.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>

#include "compiler/eval/evaluate.h"
#include "compiler/frontend/numpy/array.h"

namespace bitlathe::frontend {
namespace {

using enum DType;

// NumPy's order of kinds: a "same_kind" cast never goes down it.
int Kind(DType type) {
  if (IsFloat(type)) return 3;
  if (IsSigned(type)) return 2;
  return IsUnsigned(type) ? 1 : 0;
}

struct TypeAlias {
  std::string_view spellings;  // Each has a space on both sides.
  DType dtype;
};

constexpr auto kTypeAliases = std::to_array<TypeAlias>({
    {" ? b1 bool_ ", kBool},
    {" b i1 byte ", kInt8},
    {" h i2 short ", kInt16},
    {" i i4 intc ", kInt32},
    {" l q p n i8 int int_ intp long longlong ", kInt64},
    {" B u1 ubyte ", kUint8},
    {" H u2 ushort ", kUint16},
    {" I u4 uintc ", kUint32},
    {" L Q P N u8 uint uintp ulong ulonglong ", kUint64},
    {" e f2 half ", kFloat16},
    {" f f4 single ", kFloat32},
    {" d f8 float double ", kFloat64},
});

}  // namespace

DType Promote(DType a, DType b) {
  if (Kind(a) > Kind(b)) std::swap(a, b);
  if (a == b || a == kBool) return b;
  if (Kind(a) == Kind(b)) {
    if (ByteSize(a) == ByteSize(b)) return kFloat32;  // float16 and bfloat16.
    return ByteSize(a) > ByteSize(b) ? a : b;
  }
  // `a` is an integer, and the higher kind needs twice its width to hold it.
  const int bytes = 2 * ByteSize(a);
  if (ByteSize(b) >= bytes) return b;
  if (bytes > 8) return kFloat64;
  if (IsSigned(b)) return SignedOfSize(bytes);
  return bytes == 4 ? kFloat32 : kFloat64;
}

DType ResultType(std::span<const Value> operands) {
  DType type = kBool;
  // Floats go first: int8 and uint8 each fit float16, although together they make int16.
  for (const bool floats : {true, false}) {
    for (const Value& operand : operands) {
      const Array* array = operand.array();
      if (array != nullptr && IsFloat(array->dtype()) == floats) type = Promote(type, array->dtype());
    }
  }
  for (const Value& operand : operands) {
    if (operand.is<double>() && !IsFloat(type)) type = kFloat64;
    if (operand.is<Int>() && type == kBool) type = kInt64;
  }
  return type;
}

StatusOr<DType> DefaultType(const Value& number) {
  if (number.is<bool>()) return kBool;
  if (number.is<double>()) return kFloat64;
  if (number.as<Int>().fits_slong_p()) return kInt64;
  if (number.as<Int>().fits_ulong_p()) return kUint64;
  return InvalidArgument("{} does not fit in 64 bits", Describe(number));
}

Status CheckCast(DType from, DType to, std::string_view casting) {
  bool allowed = true;
  if (casting == "no" || casting == "equiv") {
    allowed = from == to;
  } else if (casting == "safe") {
    allowed = Promote(from, to) == to;
  } else if (casting == "same_kind") {
    allowed = Kind(from) <= Kind(to);
  } else if (casting != "unsafe") {
    return InvalidArgument("casting must be 'no', 'equiv', 'safe', 'same_kind' or 'unsafe', not '{}'",
                           casting);
  }
  if (allowed) return OkStatus();
  return InvalidArgument("cannot cast {} to {} under the rule '{}': convert it with astype", DTypeName(from),
                         DTypeName(to), casting);
}

Status CheckCast(const Value& from, DType to, std::string_view casting) {
  if (const Array* array = from.array()) return CheckCast(array->dtype(), to, casting);
  const bool adapts = IsFloat(to) || (IsInteger(to) && from.IsInteger());
  return CheckCast(adapts ? to : ResultType({&from, 1}), to, casting);
}

StatusOr<Bits> NumberAsElement(const Value& number, DType dtype) {
  if (dtype == kBool) return Bits{number.real() != 0};
  if (IsFloat(dtype)) {
    const auto bits = std::bit_cast<Bits>(number.real());
    return Evaluate(Op::kCast, dtype, kFloat64, {&bits, 1});
  }
  if (number.IsInteger() || std::isfinite(number.real())) {
    const Int integer = number.IsInteger() ? number.integer() : Int(number.real());
    if (integer >= MinOf(dtype) && integer <= MaxOf(dtype)) {
      return (integer < 0 ? static_cast<Bits>(integer.get_si()) : integer.get_ui()) & AllOnes(dtype);
    }
  }
  return InvalidArgument("{} is out of bounds for {}: use a type that holds it, or a value from {} to {}",
                         Describe(number), DTypeName(dtype), MinOf(dtype).get_str(), MaxOf(dtype).get_str());
}

StatusOr<ElementType> ParseElementType(std::string_view text) {
  const bool has_order = text.find_first_of("<>=|") == 0;
  const std::string_view name = text.substr(has_order ? 1 : 0);
  std::optional<DType> dtype = DTypeFromName(name);
  const std::string word = fmt::format(" {} ", name);
  for (const TypeAlias& alias : kTypeAliases) {
    if (name.find(' ') == name.npos && alias.spellings.find(word) != name.npos) dtype = alias.dtype;
  }
  if (!dtype) {
    return InvalidArgument(
        "the type '{:.40}' is not supported: elements are bools, numbers or records, never strings or times",
        text);
  }
  return ElementType{*dtype, text.starts_with('>') && ByteSize(*dtype) > 1};
}

Status CheckShape(const Shape& shape) {
  if (shape.size() > kMaxRank)
    return InvalidArgument("rank {} is past the limit of {}", shape.size(), kMaxRank);
  if (std::ranges::any_of(shape, [](int64_t extent) { return extent < 0; })) {
    return InvalidArgument("the shape {} has a negative extent", ToString(shape));
  }
  if (Validate({kFloat64, shape}).ok()) return OkStatus();
  return InvalidArgument("the shape {} is too big: the limit is 2^57 elements", ToString(shape));
}

StatusOr<Shape> BroadcastShapes(const Shape& a, const Shape& b) {
  const Shape& shorter = a.size() < b.size() ? a : b;
  Shape shape = a.size() < b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& extent = shape[shape.size() - shorter.size() + i];
    if (extent == 1) extent = shorter[i];
    if (shorter[i] != 1 && shorter[i] != extent) {
      return InvalidArgument(
          "cannot broadcast the shapes {} and {} together: from the right, extents must be equal or 1",
          ToString(a), ToString(b));
    }
  }
  BITLATHE_TRY(CheckShape(shape));
  return shape;
}

bool BroadcastsTo(const Shape& from, const Shape& to) {
  return from.size() <= to.size() && std::equal(from.rbegin(), from.rend(), to.rbegin(),
                                                [](int64_t a, int64_t b) { return a == b || a == 1; });
}

StatusOr<int> NormalizeAxis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank)
    return InvalidArgument("axis {} is out of bounds for rank {}", axis, rank);
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

StatusOr<Dims> NormalizeAxes(const Dims& axes, int rank) {
  Dims normalized;
  for (int64_t given : axes) {
    BITLATHE_ASSIGN(const int axis, NormalizeAxis(given, rank));
    if (HasAxis(normalized, axis)) return InvalidArgument("axis {} is repeated", axis);
    normalized.push_back(axis);
  }
  return normalized;
}

Dims AllAxes(int rank) {
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

bool HasAxis(const Dims& axes, int axis) { return std::ranges::find(axes, axis) != axes.end(); }

Shape ReplaceAxis(Shape shape, int axis, const Shape& extents) {
  shape.insert(shape.erase(shape.begin() + axis), extents.begin(), extents.end());
  return shape;
}

}  // namespace bitlathe::frontend
