#include "compiler/frontend/text/builtins.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "compiler/frontend/numpy/compound.h"
#include "compiler/frontend/text/identity.h"
#include "compiler/frontend/text/members.h"
#include "compiler/frontend/text/operators.h"

namespace bitlathe::frontend {
namespace {

using Result = StatusOr<Value>;

Result Range(Context& context, const Values& arguments) {
  std::array<Int, 3> bounds = {0, 0, 1};
  for (size_t i = 0; i < arguments.size(); ++i) {
    BITLATHE_ASSIGN(bounds[arguments.size() == 1 ? 1 : i], ToInt(context, arguments[i]));
  }
  const auto& [start, stop, step] = bounds;
  if (step == 0) return InvalidArgument("the step of a range must not be 0");
  const Int length = (stop - start + step - sgn(step)) / step;
  const int64_t count = std::clamp<Int>(length, 0, MaxOf(DType::kInt64)).get_si();
  BITLATHE_TRY(context.Spend(count));
  Values items;
  for (int64_t i = 0; i < count; ++i) items.emplace_back(Int(start + step * i));
  // As an index, a tuple would name several axes.
  return StandingFor(Collection::kRange, context.List(std::move(items)));
}

Result Length(Context& /*context*/, const Values& arguments) {
  const Value& value = arguments[0];
  if (value.array() != nullptr && value.array()->rank() > 0) return value.array()->shape()[0];
  if (value.compound() != nullptr && !value.compound()->shape().empty()) return value.compound()->shape()[0];
  if (value.sequence() != nullptr || IsKind(value, Collection::kDict))
    return std::ssize(value.collection()->items);
  return InvalidArgument("{} has no length", Describe(value));
}

Result Enumerate(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(Values items, ItemsToLoopOver(context, arguments[0]));
  BITLATHE_ASSIGN(Int position, ToInt(context, arguments.size() > 1 ? arguments[1] : 0));
  for (Value& item : items) item = context.Tuple({Int(position++), item});
  return StandingFor(Collection::kIterator, context.Tuple(std::move(items)));
}

// The last argument is `strict`.
Result Zip(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const bool strict, ToTruth(context, arguments.back()));
  Values rows;
  for (size_t column = 0; column + 1 < arguments.size(); ++column) {
    BITLATHE_ASSIGN(const Values items, ItemsToLoopOver(context, arguments[column]));
    while (column == 0 && rows.size() < items.size()) rows.push_back(context.Tuple({}));
    if (strict && rows.size() != items.size())
      return InvalidArgument("zip got lengths {} and {}", rows.size(), items.size());
    rows.resize(std::min(rows.size(), items.size()));
    for (size_t i = 0; i < rows.size(); ++i) rows[i].collection()->items.push_back(items[i]);
  }
  return StandingFor(Collection::kIterator, context.Tuple(std::move(rows)));
}

Result Reversed(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(Values items, ItemsToLoopOver(context, arguments[0]));
  std::ranges::reverse(items);
  return StandingFor(Collection::kIterator, context.Tuple(std::move(items)));
}

template <Collection::Kind kKind>
Result Sequence(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(Values items, arguments.empty() ? Values{} : ToItems(context, arguments[0]));
  return context.Collect(kKind, std::move(items));
}

Result Dict(Context& context, const Values& arguments) {
  if (arguments.empty()) return context.Collect(Collection::kDict, {});
  if (!IsKind(arguments[0], Collection::kDict)) return MakeDict(context, arguments[0]);
  BITLATHE_TRY(context.Spend(std::ssize(arguments[0].collection()->items)));
  return context.Own(*arguments[0].collection());
}

Result MakeSlice(Context& context, const Values& arguments) {
  Values parts = arguments.size() == 1 ? Values{None{}, arguments[0]} : arguments;
  parts.resize(3);
  return context.Collect(Collection::kSlice, std::move(parts));
}

template <bool kLargest>
Result Extreme(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const Values items, arguments.size() == 1 ? ToItems(context, arguments[0]) : arguments);
  if (items.empty()) return InvalidArgument("an empty sequence has no minimum or maximum");
  const Value* best = &items.front();
  for (const Value& item : std::span(items).subspan(1)) {
    BITLATHE_ASSIGN(const bool better, Holds(context, kLargest ? ">" : "<", item, *best));
    if (better) best = &item;
  }
  return *best;
}

Result Sum(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const Values items, ToItems(context, arguments[0]));
  Value total = arguments.size() > 1 ? arguments[1] : 0;
  for (const Value& item : items) {
    BITLATHE_ASSIGN(total, BinaryOperator(context, "+", total, item));
  }
  return total;
}

// `any` stops at the first true item, and `all` at the first false one.
template <bool kStopAt>
Result Quantify(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const Values items, ToItems(context, arguments[0]));
  for (const Value& item : items) {
    BITLATHE_ASSIGN(const bool truth, ToTruth(context, item));
    if (truth == kStopAt) return kStopAt;
  }
  return !kStopAt;
}

Result Absolute(Context& context, const Values& arguments) {
  if (arguments[0].IsInteger()) return Int(abs(arguments[0].integer()));
  if (arguments[0].is<double>()) return std::abs(arguments[0].real());
  return Invoke(context, "np.absolute", {arguments});
}

Result DivMod(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const Value quotient, BinaryOperator(context, "//", arguments[0], arguments[1]));
  BITLATHE_ASSIGN(const Value remainder, BinaryOperator(context, "%", arguments[0], arguments[1]));
  return context.Tuple({quotient, remainder});
}

template <bool kToNearest>
Result Whole(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const Value number, ToNumber(context, arguments[0]));
  if (number.IsInteger()) return number.integer();
  if (!std::isfinite(number.real()))
    return InvalidArgument("cannot convert {} to an integer", Describe(number));
  return Int(kToNearest ? std::nearbyint(number.real()) : number.real());
}

Result Float(Context& context, const Values& arguments) {
  if (arguments[0].is<std::string_view>()) {
    const std::string_view text = arguments[0].as<std::string_view>();
    if (text == "nan") return std::numeric_limits<double>::quiet_NaN();
    if (text == "inf" || text == "-inf")
      return (text == "inf" ? 1 : -1) * std::numeric_limits<double>::infinity();
  }
  BITLATHE_ASSIGN(const Value number, ToNumber(context, arguments[0]));
  return number.real();
}

Result String(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(std::string text, Spell(context, arguments[0]));
  return context.Text(std::move(text));
}

Result IsSubtype(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const ElementType type, ToElementType(arguments[0]));
  if (const StatusOr<ElementType> concrete = ToElementType(arguments[1]); concrete.ok())
    return type.dtype == concrete->dtype;
  return IsInstance(context, NewResult(context, context.graph.Splat(type.dtype, 0)), arguments[1]);
}

Result Append(Context& /*context*/, const Values& arguments) {
  arguments[0].collection()->items.push_back(arguments[1]);
  return None{};
}

Result Extend(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const Values more, ToItems(context, arguments[1]));
  Values& items = arguments[0].collection()->items;
  items.insert(items.end(), more.begin(), more.end());
  return None{};
}

Result Insert(Context& context, const Values& arguments) {
  Values& items = arguments[0].collection()->items;
  BITLATHE_ASSIGN(const int64_t index, ToInt64(context, arguments[1]));
  const int64_t position =
      std::clamp<int64_t>(index < 0 ? index + std::ssize(items) : index, 0, std::ssize(items));
  BITLATHE_TRY(context.Spend(std::ssize(items) - position));
  items.insert(items.begin() + position, arguments[2]);
  return None{};
}

Result Pop(Context& context, const Values& arguments) {
  Values& items = arguments[0].collection()->items;
  BITLATHE_ASSIGN(const int64_t index, ToInt64(context, arguments.size() > 1 ? arguments[1] : -1));
  BITLATHE_ASSIGN(Value item, Item(context, arguments[0], index));
  const int64_t position = index < 0 ? index + std::ssize(items) : index;
  BITLATHE_TRY(context.Spend(std::ssize(items) - position));
  items.erase(items.begin() + position);
  return item;
}

Result ReverseInPlace(Context& context, const Values& arguments) {
  BITLATHE_TRY(context.Spend(std::ssize(*arguments[0].sequence())));
  std::ranges::reverse(arguments[0].collection()->items);
  return None{};
}

Result DictKeys(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(Values keys, ToItems(context, arguments[0]));
  return StandingFor(Collection::kDictView, context.Tuple(std::move(keys)));
}

Result DictValues(Context& context, const Values& arguments) {
  BITLATHE_TRY(context.Spend(std::ssize(arguments[0].collection()->items)));
  return StandingFor(Collection::kDictView, context.Tuple(arguments[0].collection()->items));
}

Result DictItems(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const Value pairs,
                  Zip(context, {arguments[0], context.Tuple(arguments[0].collection()->items), false}));
  return StandingFor(Collection::kDictView, pairs);
}

Result DictGet(Context& context, const Values& arguments) {
  BITLATHE_ASSIGN(const bool present, Holds(context, "in", arguments[1], arguments[0]));
  if (present) return Item(context, arguments[0], arguments[1]);
  return arguments.size() > 2 ? arguments[2] : None{};
}

Result BitLength(Context& /*context*/, const Values& arguments) {
  const Int integer = arguments[0].integer();
  return integer == 0 ? 0 : static_cast<int64_t>(mpz_sizeinbase(integer.get_mpz_t(), 2));
}

Result BitCount(Context& /*context*/, const Values& arguments) {
  return static_cast<int64_t>(mpz_popcount(Int(abs(arguments[0].integer())).get_mpz_t()));
}

Result NewByteOrder(Context& /*context*/, const Values& arguments) {
  BITLATHE_ASSIGN(ElementType type, ToElementType(arguments[0]));
  const Value& order = arguments.size() > 1 ? arguments[1] : "S";
  const std::string_view code = order.is<std::string_view>() ? order.as<std::string_view>() : "";
  if (code != "S" && code != ">" && code != "<" && code != "=" && code != "big" && code != "little") {
    return InvalidArgument("a byte order is 'S', '<', '>' or '=', not {}", Describe(order));
  }
  type.big_endian =
      ByteSize(type.dtype) > 1 && (code == "S" ? !type.big_endian : code == ">" || code == "big");
  return type;
}

Result ToList(Context& context, const Values& arguments) {
  if (arguments[0].array()->rank() == 0) return ToNumber(context, arguments[0]);
  BITLATHE_ASSIGN(Values rows, ToItems(context, arguments[0]));
  for (Value& row : rows) {
    BITLATHE_ASSIGN(row, ToList(context, {row}));
  }
  return context.List(std::move(rows));
}

struct Builtin {
  std::string_view name;
  size_t fewest;
  size_t most;
  Result (*run)(Context&, const Values&);
  std::string_view keyword;  // The last argument may be passed by this name.
};

constexpr size_t kAny = std::numeric_limits<size_t>::max();

constexpr auto kBuiltins = std::to_array<Builtin>({
    {"abs", 1, 1, Absolute},
    {"all", 1, 1, Quantify<false>},
    {"any", 1, 1, Quantify<true>},
    {"bool", 1, 1, [](Context& c, const Values& a) { return Result(ToTruth(c, a[0])); }},
    {"complex", 0, 2, [](Context& c, const Values& a) { return InvokeOverload(c, "core.complex", {a}); }},
    {"dict", 0, 1, Dict},
    {"divmod", 2, 2, DivMod},
    {"enumerate", 1, 2, Enumerate, "start"},
    {"float", 1, 1, Float},
    {"int", 1, 1, Whole<false>},
    {"isinstance", 2, 2, [](Context& c, const Values& a) { return Result(IsInstance(c, a[0], a[1])); }},
    {"len", 1, 1, Length},
    {"list", 0, 1, Sequence<Collection::kList>},
    {"max", 1, kAny, Extreme<true>},
    {"min", 1, kAny, Extreme<false>},
    {"pow", 2, 2, [](Context& c, const Values& a) { return BinaryOperator(c, "**", a[0], a[1]); }},
    {"range", 1, 3, Range},
    {"reversed", 1, 1, Reversed},
    {"round", 1, 1, Whole<true>},
    {"slice", 1, 3, MakeSlice},
    {"str", 1, 1, String},
    {"sum", 1, 2, Sum, "start"},
    {"tuple", 0, 1, Sequence<Collection::kTuple>},
    {"zip", 0, kAny, Zip, "strict"},

    {"list.append", 2, 2, Append},
    {"list.copy", 1, 1, Sequence<Collection::kList>},
    {"list.extend", 2, 2, Extend},
    {"list.insert", 3, 3, Insert},
    {"list.pop", 1, 2, Pop},
    {"list.reverse", 1, 1, ReverseInPlace},
    {"dict.get", 2, 3, DictGet},
    {"dict.items", 1, 1, DictItems},
    {"dict.keys", 1, 1, DictKeys},
    {"dict.values", 1, 1, DictValues},
    {"int.bit_count", 1, 1, BitCount},
    {"int.bit_length", 1, 1, BitLength},
    {"np.issubdtype", 2, 2, IsSubtype},
    {"np.dtype.newbyteorder", 1, 2, NewByteOrder},
    {".item", 1, 1, [](Context& c, const Values& a) { return ToNumber(c, a[0]); }},
    {".tolist", 1, 1, ToList},
});

}  // namespace

bool IsBuiltin(std::string_view name) { return std::ranges::count(kBuiltins, name, &Builtin::name) > 0; }

StatusOr<Value> CallBuiltin(Context& context, std::string_view name, const Arguments& arguments) {
  const Builtin& builtin = *std::ranges::find(kBuiltins, name, &Builtin::name);
  Values values = arguments.positional;
  if (name == "dict" && values.empty()) {
    Values pairs;
    for (const auto& [key, value] : arguments.keywords) pairs.push_back(context.Tuple({key, value}));
    return MakeDict(context, context.Tuple(std::move(pairs)));
  }
  for (const auto& [keyword, value] : arguments.keywords) {
    if (keyword != builtin.keyword)
      return InvalidArgument("{} does not take the keyword '{}'", name, keyword);
    values.push_back(value);
  }
  if (name == "zip" && arguments.keywords.empty()) values.emplace_back(false);
  if (values.size() < builtin.fewest || values.size() > builtin.most) {
    return InvalidArgument("{} cannot take {} arguments", name, values.size());
  }
  return builtin.run(context, values);
}

StatusOr<std::string> Spell(Context& context, const Value& value) {
  if (value.is<std::string_view>()) return std::string(value.as<std::string_view>());
  if (value.is<bool>() || value.is<None>()) return Describe(value);
  BITLATHE_ASSIGN(const Int integer, ToInt(context, value));
  return integer.get_str();
}

StatusOr<Values> ItemsToLoopOver(Context& context, const Value& value) {
  BITLATHE_ASSIGN(Values items, ToItems(context, value));
  // A vector's items are copies made now, which would miss a later assignment to it.
  if (Array* array = value.array(); array != nullptr && array->rank() == 1) {
    for (const Value& item : items) MarkMayShare(*array, *item.array());
  }
  return items;
}

}  // namespace bitlathe::frontend
