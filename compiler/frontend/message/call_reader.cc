#include "compiler/frontend/message/call_reader.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <utility>

#include "bitlathe/v1/graph.pb.h"
#include "compiler/frontend/cite.h"
#include "compiler/frontend/numpy/compound.h"
#include "proto/convert.h"

namespace bitlathe::frontend {
namespace {

using ReferenceCheck = absl::FunctionRef<Status(const std::string&)>;

// Each level is two messages deep, and protobuf's parsers stop at 100.
constexpr int kMaxArgumentDepth = 32;

Status CheckLength(const std::string& text) {
  if (text.size() <= kMaxNameOrStringBytes) return OkStatus();
  return InvalidArgument("'{:.40}...' is past the limit of {} bytes", text, kMaxNameOrStringBytes);
}

StatusOr<Int> ParseInteger(const std::string& decimal) {
  BITLATHE_TRY(CheckLength(decimal));
  const std::string_view digits = std::string_view(decimal).substr(decimal.starts_with('-') ? 1 : 0);
  if (digits.empty() || !std::ranges::all_of(digits, absl::ascii_isdigit))
    return InvalidArgument("`large_integer` must be decimal digits, not '{:.40}'", decimal);
  Int integer(decimal, 10);
  if (mpz_sizeinbase(integer.get_mpz_t(), 2) > kMaxIntegerBits)
    return InvalidArgument("`large_integer` is past the limit of {} bits", kMaxIntegerBits);
  return integer;
}

Status CheckArgument(const v1::Argument& argument, ReferenceCheck check_reference, int depth = 0) {
  const auto check_items = [&](const v1::Arguments& sequence) -> Status {
    if (depth == kMaxArgumentDepth)
      return InvalidArgument("it is nested past the limit of {} levels", kMaxArgumentDepth);
    for (const v1::Argument& item : sequence.items())
      BITLATHE_TRY(CheckArgument(item, check_reference, depth + 1));
    return CheckFieldsAreKnown(sequence);
  };
  BITLATHE_TRY(CheckFieldsAreKnown(argument));
  switch (argument.value_case()) {
    case v1::Argument::kNode: return check_reference(argument.node());
    case v1::Argument::kInteger:
    case v1::Argument::kReal:
    case v1::Argument::kBoolean: return OkStatus();
    case v1::Argument::kLargeInteger: return ParseInteger(argument.large_integer()).status();
    case v1::Argument::kText: return CheckLength(argument.text());
    case v1::Argument::kNone: return CheckFieldsAreKnown(argument.none());
    case v1::Argument::kEllipsis: return CheckFieldsAreKnown(argument.ellipsis());
    case v1::Argument::kDtype: return FromMessage(argument.dtype()).status();
    case v1::Argument::kTuple: return check_items(argument.tuple());
    case v1::Argument::kList: return check_items(argument.list());
    case v1::Argument::kSlice:
      if (argument.slice().items_size() == 3) return check_items(argument.slice());
      return InvalidArgument("a slice has a start, a stop and a step, not {} items",
                             argument.slice().items_size());
    case v1::Argument::VALUE_NOT_SET: break;
  }
  return InvalidArgument("no field of Argument's `value` is set");
}

StatusOr<Value> ReadArgument(Context& context, const v1::Argument& argument, const NamedValues& named) {
  const auto collect = [&](Collection::Kind kind, const v1::Arguments& sequence) -> StatusOr<Value> {
    Values items;
    for (const v1::Argument& item : sequence.items()) {
      BITLATHE_ASSIGN(items.emplace_back(), ReadArgument(context, item, named));
    }
    return context.Collect(kind, std::move(items));
  };
  BITLATHE_TRY(context.Spend(0));
  switch (argument.value_case()) {
    case v1::Argument::kNode: return RowMajorCopy(context, named.at(argument.node()));
    case v1::Argument::kInteger: return argument.integer();
    case v1::Argument::kLargeInteger: return *ParseInteger(argument.large_integer());
    case v1::Argument::kReal: return argument.real();
    case v1::Argument::kBoolean: return argument.boolean();
    case v1::Argument::kText: return std::string_view(argument.text());
    case v1::Argument::kNone: return None{};
    case v1::Argument::kEllipsis: return Ellipsis{};
    case v1::Argument::kDtype: return ElementType{*FromMessage(argument.dtype())};
    case v1::Argument::kTuple: return collect(Collection::kTuple, argument.tuple());
    case v1::Argument::kList: return collect(Collection::kList, argument.list());
    case v1::Argument::kSlice: return collect(Collection::kSlice, argument.slice());
    case v1::Argument::VALUE_NOT_SET: break;
  }
  BITLATHE_UNREACHABLE();
}

}  // namespace

Status CheckCall(const v1::Call& call, ReferenceCheck check_reference) {
  BITLATHE_TRY(CheckFieldsAreKnown(call));
  if (!IsInLibrary(call.function())) {
    return InvalidArgument("'{:.100}' is not a function of the library: docs/operations.md lists those",
                           call.function());
  }
  for (int i = 0; i < call.arguments_size(); ++i) {
    if (const Status valid = CheckArgument(call.arguments(i), check_reference); !valid.ok())
      return At(fmt::format("argument {} of {}", i, call.function()), valid);
  }
  for (const v1::Keyword& keyword : call.keywords()) {
    BITLATHE_TRY(CheckFieldsAreKnown(keyword));
    BITLATHE_TRY(CheckLength(keyword.name()));
    if (const Status valid = CheckArgument(keyword.value(), check_reference); !valid.ok())
      return At(fmt::format("argument '{}' of {}", keyword.name(), call.function()), valid);
  }
  return OkStatus();
}

StatusOr<Value> EvaluateCall(Context& context, const v1::Call& call, const NamedValues& named) {
  Arguments arguments;
  for (const v1::Argument& argument : call.arguments()) {
    BITLATHE_ASSIGN(arguments.positional.emplace_back(), ReadArgument(context, argument, named));
  }
  for (const v1::Keyword& keyword : call.keywords()) {
    BITLATHE_ASSIGN(Value value, ReadArgument(context, keyword.value(), named));
    arguments.keywords.emplace_back(keyword.name(), std::move(value));
  }
  BITLATHE_ASSIGN(const Value result, Invoke(context, call.function(), arguments));
  // A function that works in place, such as np.add.at, gives the copy that it has changed.
  return result.is<None>() && !arguments.positional.empty() ? arguments.positional.front() : result;
}

StatusOr<Value> RowMajorCopy(Context& context, const Value& value) {
  if (const CompoundArray* compound = value.compound()) {
    BITLATHE_ASSIGN(const Value storage, RowMajorCopy(context, compound->storage));
    return context.Own(CompoundArray{compound->type, storage.array(), compound->form});
  }
  Array* array = value.array();
  if (array == nullptr || array->is_scalar) return value;  // It never changes.
  BITLATHE_ASSIGN(const NodeId node, Read(context, *array));
  return NewArray(context, node, array->big_endian);
}

}  // namespace bitlathe::frontend
