#include "compiler/frontend/text/operators.h"

#include <algorithm>
#include <array>

#include "compiler/frontend/limits.h"
#include "compiler/frontend/numpy/compound.h"
#include "compiler/frontend/numpy/subscript.h"
#include "compiler/frontend/text/identity.h"
#include "compiler/frontend/text/numbers.h"

namespace bitlathe::frontend {
namespace {

struct Operator {
  std::string_view spelling;
  std::string_view function;
  bool compares = false;
};

constexpr auto kOperators = std::to_array<Operator>({
    {"+", "np.add"},
    {"-", "np.subtract"},
    {"*", "np.multiply"},
    {"/", "np.divide"},
    {"//", "np.floor_divide"},
    {"%", "np.remainder"},
    {"**", "np.power"},
    {"@", "np.matmul"},
    {"&", "np.bitwise_and"},
    {"|", "np.bitwise_or"},
    {"^", "np.bitwise_xor"},
    {"<<", "np.left_shift"},
    {">>", "np.right_shift"},
    {"==", "np.equal", true},
    {"!=", "np.not_equal", true},
    {"<", "np.less", true},
    {"<=", "np.less_equal", true},
    {">", "np.greater", true},
    {">=", "np.greater_equal", true},
});

const Operator& FindOperator(std::string_view spelling) {
  const auto* found = std::ranges::find(kOperators, spelling, &Operator::spelling);
  BITLATHE_CHECK(found != kOperators.end());
  return *found;
}

bool IsDtype(const Value& value) { return value.is<ElementType>() && !value.as<ElementType>().is_class; }

StatusOr<bool> IsEqual(Context& context, const Value& a, const Value& b, int depth = 0) {
  BITLATHE_TRY(context.Spend());
  if (depth > kMaxSyntaxDepth)
    return InvalidArgument("cannot compare values nested past {} levels", kMaxSyntaxDepth);
  if (a.IsNumber() && b.IsNumber()) return CompareNumbers("==", a, b);
  if (a.IsArray() || b.IsArray()) return Holds(context, "==", a, b);
  if (a.compound_type() != nullptr || b.compound_type() != nullptr) {
    const CompoundType* first = ToCompoundType(context, a).value_or(nullptr);
    const CompoundType* second = ToCompoundType(context, b).value_or(nullptr);
    return first != nullptr && second != nullptr && first->spelling == second->spelling;
  }
  if (IsDtype(a) || IsDtype(b)) {
    const StatusOr<ElementType> first = ToElementType(a);
    const StatusOr<ElementType> second = ToElementType(b);
    return first.ok() && second.ok() && *first == *second;
  }
  const Collection* first = a.collection();
  const Collection* second = b.collection();
  if (first == nullptr || second == nullptr || first->stands_for >= Collection::kIterator)
    return IsAlike(a, b);
  if (first->kind != second->kind || first->stands_for != second->stands_for ||
      first->items.size() != second->items.size())
    return false;
  if (first->kind == Collection::kDict || first->stands_for == Collection::kDictView)
    return InvalidArgument("dicts cannot be compared");
  for (size_t i = 0; i < first->items.size(); ++i) {
    BITLATHE_ASSIGN(const bool equal, IsEqual(context, first->items[i], second->items[i], depth + 1));
    if (!equal) return false;
  }
  return true;
}

StatusOr<bool> IsIn(Context& context, const Value& item, const Value& container) {
  if (item.is<std::string_view>() && container.is<std::string_view>()) {
    return container.as<std::string_view>().find(item.as<std::string_view>()) != std::string_view::npos;
  }
  BITLATHE_ASSIGN(const Values candidates, ToItems(context, container));
  for (const Value& candidate : candidates) {
    BITLATHE_ASSIGN(const bool equal, IsEqual(context, item, candidate));
    if (equal) return true;
  }
  return false;
}

StatusOr<Value> Repeated(Context& context, const Collection& sequence, const Value& count) {
  BITLATHE_ASSIGN(const int64_t given, ToInt64(context, count));
  const int64_t times = sequence.items.empty() ? 0 : std::max<int64_t>(given, 0);
  BITLATHE_TRY(
      context.Spend(std::min<Int>(Int(times) * sequence.items.size(), MaxOf(DType::kInt64)).get_si()));
  Values items;
  for (int64_t i = 0; i < times; ++i) items.insert(items.end(), sequence.items.begin(), sequence.items.end());
  return context.Collect(sequence.kind, std::move(items));
}

bool IsRepeatCount(const Value& value) {
  const Array* array = value.array();
  return value.IsInteger() || (array != nullptr && array->is_scalar && IsInteger(array->dtype()));
}

StatusOr<Value> Joined(Context& context, const Value& a, const Value& b) {
  if (a.is<std::string_view>() && b.is<std::string_view>()) {
    BITLATHE_TRY(context.Spend(std::ssize(a.as<std::string_view>()) + std::ssize(b.as<std::string_view>())));
    return context.Text(std::string(a.as<std::string_view>()).append(b.as<std::string_view>()));
  }
  if (a.sequence() == nullptr || !IsKind(b, a.collection()->kind)) {
    return InvalidArgument("`+` is not defined for {} and {}", Describe(a), Describe(b));
  }
  Values items = *a.sequence();
  items.insert(items.end(), b.sequence()->begin(), b.sequence()->end());
  BITLATHE_TRY(context.Spend(std::ssize(items)));
  return context.Collect(a.collection()->kind, std::move(items));
}

}  // namespace

StatusOr<Value> UnaryOperator(Context& context, std::string_view op, const Value& operand) {
  if (op == "not") {
    BITLATHE_ASSIGN(const bool truth, ToTruth(context, operand));
    return !truth;
  }
  if (operand.IsArray()) {
    if (op == "~") return Invoke(context, "np.invert", {{operand}});
    return Invoke(context, op == "-" ? "np.negative" : "np.positive", {{operand}});
  }
  if (op == "~" && operand.IsInteger()) return Int(~operand.integer());
  if (op != "~" && operand.IsNumber()) return NumberArithmetic("*", operand, op == "-" ? -1 : 1);
  return InvalidArgument("unary `{}` is not defined for {}", op, Describe(operand));
}

StatusOr<Value> BinaryOperator(Context& context, std::string_view op, const Value& a, const Value& b) {
  if (op == "is" || op == "is not") {
    BITLATHE_ASSIGN(const bool same, IsSameObject(context, a, b));
    return same == (op == "is");
  }
  if (op == "in" || op == "not in") {
    BITLATHE_ASSIGN(const bool found, IsIn(context, a, b));
    return found == (op == "in");
  }
  const Operator& entry = FindOperator(op);
  if (a.IsNumber() && b.IsNumber() && op != "@")
    return entry.compares ? Value(CompareNumbers(op, a, b)) : NumberArithmetic(op, a, b);
  if (op == "*" && a.sequence() != nullptr && IsRepeatCount(b)) return Repeated(context, *a.collection(), b);
  if (op == "*" && b.sequence() != nullptr && IsRepeatCount(a)) return Repeated(context, *b.collection(), a);
  if (a.compound() != nullptr || b.compound() != nullptr) return Invoke(context, entry.function, {{a, b}});
  if (a.array() != nullptr || b.array() != nullptr) {
    // NumPy takes this short cut too, and for bools it gives another type.
    if (op == "**" && b.is<Int>() && b.as<Int>() == 2 && a.array() != nullptr && !a.array()->is_scalar) {
      return Invoke(context, "np.square", {{a}});
    }
    const bool is_root = op == "**" && b.is<double>() && b.real() == 0.5;
    if (is_root && !a.array()->is_scalar && IsFloat(a.array()->dtype()))
      return Invoke(context, "np.sqrt", {{a}});
    return Invoke(context, entry.function, {{a, b}});
  }
  if (op == "==" || op == "!=") {
    BITLATHE_ASSIGN(const bool equal, IsEqual(context, a, b));
    return equal == (op == "==");
  }
  if (op == "+") return Joined(context, a, b);
  return InvalidArgument("`{}` is not defined for {} and {}", op, Describe(a), Describe(b));
}

StatusOr<Value> AugmentedOperator(Context& context, std::string_view op, const Value& a, const Value& b) {
  const bool is_compound = a.compound() != nullptr && a.compound()->form == CompoundArray::kArray;
  if (is_compound || (a.array() != nullptr && !a.array()->is_scalar)) {
    return Invoke(context, FindOperator(op).function, {{a, b, a}});
  }
  if (!IsKind(a, Collection::kList) || b.array() != nullptr) return BinaryOperator(context, op, a, b);
  Values& items = a.collection()->items;
  if (op == "+") {
    BITLATHE_ASSIGN(const Values more, ToItems(context, b));
    items.insert(items.end(), more.begin(), more.end());
  } else {
    BITLATHE_ASSIGN(const Value repeated, BinaryOperator(context, op, a, b));
    items = *repeated.sequence();
  }
  return a;
}

Status AugmentItem(Context& context, std::string_view op, Array& array, const Value& index,
                   const Value& operand) {
  // With a scalar operand, as in `x[x > 127] -= 256`, no shape depends on a mask.
  const bool is_scalar = operand.IsNumber() || (operand.array() != nullptr && operand.array()->rank() == 0);
  if (IsMask(index) && index.array()->shape() == array.shape() && is_scalar) {
    return Invoke(context, FindOperator(op).function, {{&array, operand, &array}, {{"where", index}}})
        .status();
  }
  BITLATHE_ASSIGN(Array * view, ViewToAssign(context, array, index));
  if (view == nullptr) {
    BITLATHE_ASSIGN(const Value picked, GetItem(context, array, index));
    BITLATHE_ASSIGN(const Value updated, AugmentedOperator(context, op, picked, operand));
    return SetItem(context, array, index, updated);
  }
  if (view->rank() > 0) return AugmentedOperator(context, op, view, operand).status();
  // One element is read as a scalar and stored back, which unlike `out=` allows any cast.
  BITLATHE_ASSIGN(const Value element, BinaryOperator(context, op, NewResult(context, view->node), operand));
  return SetItem(context, *view, Ellipsis{}, element);
}

StatusOr<bool> Holds(Context& context, std::string_view op, const Value& a, const Value& b) {
  BITLATHE_ASSIGN(const Value result, BinaryOperator(context, op, a, b));
  return ToTruth(context, result);
}

}  // namespace bitlathe::frontend
