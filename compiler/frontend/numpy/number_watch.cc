#include "compiler/frontend/numpy/number_watch.h"

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <utility>

#include "compiler/frontend/number_log.h"

namespace bitlathe::frontend {
namespace {

using Names = std::initializer_list<std::string_view>;

bool IsOneOf(std::string_view name, Names names) { return std::ranges::count(names, name) > 0; }

// The library functions that take extents or bounds, and in which positions.
struct ExtentArguments {
  std::string_view function;
  size_t first;
  size_t last;
};
constexpr auto kExtentArguments = std::to_array<ExtentArguments>({
    {".reshape", 1, kMaxRank},
    {"np.array_split", 1, 1},
    {"np.broadcast_to", 1, 1},
    {"np.empty", 0, 0},
    {"np.full", 0, 0},
    {"np.ones", 0, 0},
    {"np.reshape", 1, 1},
    {"np.split", 1, 1},
    {"np.zeros", 0, 0},
});

// Every integer in a value, however deep, in an order that does not depend on their sizes.
std::vector<Int> IntegersIn(const Value& value) {
  std::vector<Int> integers;
  std::set<const Collection*> seen;
  for (std::vector<const Value*> pending = {&value}; !pending.empty();) {
    const Value& next = *pending.back();
    pending.pop_back();
    if (next.is<Int>()) integers.push_back(next.as<Int>());
    if (next.collection() == nullptr || !seen.insert(next.collection()).second) continue;
    for (const Value& item : next.collection()->items) pending.push_back(&item);
  }
  return integers;
}

void Log(const Context& context, std::string what, bool may_follow_extents,
         const std::vector<Int>& integers) {
  if (integers.empty()) return;
  NumberUse use{context.place.Text(), std::move(what), may_follow_extents};
  for (const Int& integer : integers) {
    const bool fits = integer.fits_slong_p();
    use.numbers.push_back(fits ? integer.get_si()
                               : static_cast<int64_t>(std::hash<std::string>()(integer.get_str())));
  }
  NumberLog::Current()->uses.push_back(std::move(use));
}

void Allow(const Context& context, std::string what, const Value& value) {
  Log(context, std::move(what), true, IntegersIn(value));
}

void Forbid(const Context& context, std::string what, const Value& value) {
  Log(context, std::move(what), false, IntegersIn(value));
}

// An integer, or a sequence of them such as a shape. Empty for anything else.
std::vector<Int> PlainIntegers(const Value& value) {
  if (value.is<Int>()) return {value.as<Int>()};
  if (value.sequence() == nullptr || !std::ranges::all_of(*value.sequence(), &Value::is<Int>)) return {};
  std::vector<Int> integers;
  for (const Value& item : *value.sequence()) integers.push_back(item.as<Int>());
  return integers;
}

void LogComparison(const Context& context, const std::vector<Int>& a, const std::vector<Int>& b) {
  std::vector<Int> signs;
  for (size_t i = 0; i < std::min(a.size(), b.size()); ++i) signs.emplace_back(sgn(Int(a[i] - b[i])));
  Log(context, "a comparison", true, a);
  Log(context, "a comparison", true, b);
  Log(context, "the answer to a comparison", false, signs);
}

void WatchAxisIndex(const Context& context, const Value& index) {
  if (!IsKind(index, Collection::kSlice))
    return index.is<Int>() ? Allow(context, "an index", index) : Forbid(context, "a list of indices", index);
  const Values& parts = index.collection()->items;
  Allow(context, "the start of a slice", parts[0]);
  Allow(context, "the stop of a slice", parts[1]);
  Forbid(context, "the step of a slice", parts[2]);
}

// A negative shape or count has a meaning of its own, so the signs must not change.
void WatchArgument(const Context& context, const std::string& what, bool is_extent, const Value& argument) {
  const std::vector<Int> integers = IntegersIn(argument);
  Log(context, what, is_extent, integers);
  if (!is_extent) return;
  for (const Int& integer : integers) Decided("the sign of " + what, integer < 0);
}

bool TakesAnExtent(std::string_view name, const Values& positional, size_t position) {
  if (IsOneOf(name, {"abs", "int", "max", "min"})) return std::ranges::all_of(positional, &Value::is<Int>);
  if (name == "divmod") return position == 0 && std::ranges::all_of(positional, &Value::is<Int>);
  return std::ranges::any_of(kExtentArguments, [&](const ExtentArguments& entry) {
    return entry.function == name && position >= entry.first && position <= entry.last;
  });
}

}  // namespace

void WatchOperator(const Context& context, std::string_view op, const Value& a, const Value& b) {
  if (NumberLog::Current() == nullptr || a.is<None>() || b.is<None>()) return;
  if (op == "+" && a.sequence() != nullptr && b.sequence() != nullptr) return;
  if (IsOneOf(op, {"<", "<=", ">", ">=", "==", "!="}) && !PlainIntegers(a).empty() &&
      !PlainIntegers(b).empty())
    return LogComparison(context, PlainIntegers(a), PlainIntegers(b));
  const bool are_integers = a.is<Int>() && b.is<Int>();
  const bool is_polynomial = are_integers && IsOneOf(op, {"+", "-", "*"});
  const bool scales = are_integers && IsOneOf(op, {"//", "%", "<<", ">>"});
  const std::string what = fmt::format("an operand of `{}`", op);
  Log(context, what, is_polynomial || scales, IntegersIn(a));
  Log(context, what, is_polynomial, IntegersIn(b));
}

void WatchOperand(const Context& context, std::string_view op, const Value& operand) {
  if (NumberLog::Current() == nullptr) return;
  if (op == "not") return WatchTruth(context, operand);
  if (op.empty()) return Forbid(context, "an item of a dict", operand);
  if (operand.is<Int>())
    Log(context, fmt::format("the operand of `{}`", op), IsOneOf(op, {"+", "-", "~"}), IntegersIn(operand));
}

void WatchTruth(const Context& context, const Value& value) {
  if (NumberLog::Current() != nullptr && value.is<Int>()) LogComparison(context, {value.as<Int>()}, {0});
}

void WatchIndex(const Context& context, const Value& object, const Value& index) {
  if (NumberLog::Current() == nullptr) return;
  if (object.array() == nullptr) return Forbid(context, "an index into a Python value", index);
  if (!IsKind(index, Collection::kTuple)) return WatchAxisIndex(context, index);
  for (const Value& item : index.collection()->items) WatchAxisIndex(context, item);
}

void WatchCall(const Context& context, std::string_view name, const Arguments& arguments) {
  if (NumberLog::Current() == nullptr) return;
  if (name == "operator.getitem" && arguments.positional.size() == 2)
    return WatchIndex(context, arguments.positional[0], arguments.positional[1]);
  // These pass their items on without looking at them.
  if (IsOneOf(name, {"isinstance", "len", "list", "list.append", "list.extend", "reversed", "slice", "tuple",
                     "zip"}) &&
      arguments.keywords.empty()) {
    return;
  }
  const std::string what = fmt::format("an argument of {}", name);
  const Values& positional = arguments.positional;
  for (size_t i = 0; i < positional.size(); ++i) {
    if (name == "enumerate" && i == 0) continue;
    WatchArgument(context, what, TakesAnExtent(name, positional, i), positional[i]);
  }
  for (const auto& [keyword, value] : arguments.keywords) {
    const bool is_extent = keyword == "shape" || (name == "np.unpackbits" && keyword == "count");
    WatchArgument(context, what, is_extent && IsInLibrary(name), value);
  }
}

void WatchData(const Context& context, const Value& value) {
  if (NumberLog::Current() != nullptr) Forbid(context, "a value", value);
}

}  // namespace bitlathe::frontend
