#include "compiler/frontend/numpy/library.h"

#include <algorithm>
#include <map>

#include "compiler/frontend/cite.h"
#include "compiler/frontend/numpy/compound.h"
#include "compiler/frontend/numpy/memory_order.h"
#include "compiler/frontend/numpy/number_watch.h"
#include "compiler/frontend/numpy/rules.h"
#include "compiler/frontend/prelude/prelude.h"

namespace bitlathe::frontend {

struct Parameter {
  std::string_view name;
  std::string_view kind;
  std::optional<Value> default_value;
  bool may_be_none = false;
  bool gathers = false;
};

namespace {

struct Entry {
  const Function* function;
  std::vector<Parameter> parameters;
  std::vector<std::string_view> parameter_names;
};

// Removes and returns the text before the first separator, or all of it.
std::string_view TakeUntil(std::string_view& text, std::string_view separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), head.size() + separator.size()));
  return head;
}

Value ParseDefault(std::string_view text) {
  if (text == "None") return None{};
  if (text == "True" || text == "False") return text == "True";
  if (text.starts_with('\'')) return text.substr(1, text.size() - 2);
  return Int(std::string(text));
}

Entry ParseSignature(const Function& function) {
  Entry entry{&function};
  for (std::string_view rest = function.signature; !rest.empty();) {
    std::string_view text = TakeUntil(rest, ", ");
    Parameter& parameter = entry.parameters.emplace_back();
    parameter.gathers = text.starts_with('*');
    parameter.name = TakeUntil(text, ": ").substr(parameter.gathers ? 1 : 0);
    parameter.kind = TakeUntil(text, " = ");
    parameter.may_be_none = parameter.kind.ends_with('?') || text == "None";
    if (parameter.kind.ends_with('?')) parameter.kind.remove_suffix(1);
    if (!text.empty()) parameter.default_value = ParseDefault(text);
    entry.parameter_names.push_back(parameter.name);
  }
  return entry;
}

using Entries = std::map<std::string_view, Entry>;

void AddEntries(const Family& family, Entries& entries) {
  for (const Function& function : family.functions) {
    for (std::string_view names = function.names; !names.empty();) {
      BITLATHE_CHECK(entries.emplace(TakeUntil(names, " "), ParseSignature(function)).second);
    }
  }
}

// The first word of a title in the prelude says if its functions are no part of the library.
bool HasOverloads(const Family& family) { return family.title.starts_with("Overloads"); }
bool HasIntrinsics(const Family& family) { return family.title.starts_with("Intrinsics"); }

const Entries& Index() {
  static const Entries& index = *[] {
    auto* entries = new Entries;
    for (const Family& family : Library()) AddEntries(family, *entries);
    static const auto& intrinsics = *new std::vector{IntrinsicFamily(), CompoundIntrinsics()};
    for (const Family& family : intrinsics) AddEntries(family, *entries);
    for (const Family& family : PreludeFamilies()) {
      if (HasIntrinsics(family)) AddEntries(family, *entries);
    }
    return entries;
  }();
  return index;
}

const Entries& Overloads() {
  static const Entries& overloads = *[] {
    auto* entries = new Entries;
    for (const Family& family : PreludeFamilies()) {
      if (HasOverloads(family)) AddEntries(family, *entries);
    }
    return entries;
  }();
  return overloads;
}

bool IsCompound(const Value& value) {
  return value.compound() != nullptr || value.compound_type() != nullptr;
}

// Whether the arguments have, or ask for, records or complex numbers.
StatusOr<bool> NeedsOverload(Context& context, const Entry& entry,
                             std::span<const std::optional<Value>> matched) {
  for (size_t i = 0; i < matched.size(); ++i) {
    if (!matched[i]) continue;
    const Values* items = matched[i]->sequence();
    if (IsCompound(*matched[i]) || (items != nullptr && std::ranges::any_of(*items, IsCompound))) return true;
    if (entry.parameters[i].kind != "dtype") continue;
    BITLATHE_ASSIGN(const CompoundType* type, ToCompoundType(context, *matched[i]));
    if (type != nullptr) return true;
  }
  return false;
}

// Makes one tuple of the positional arguments that a `*name` parameter takes.
Arguments Gathered(Context& context, const Entry& entry, Arguments arguments) {
  const auto first =
      std::ranges::find(entry.parameters, true, &Parameter::gathers) - entry.parameters.begin();
  Values& positional = arguments.positional;
  if (first == entry.parameters.size()) return arguments;
  const int fewest = entry.parameters[first].kind == "any" ? 0 : 2;
  if (positional.size() >= first + fewest) {
    Value gathered = context.Tuple(Values(positional.begin() + first, positional.end()));
    positional.resize(first);
    positional.push_back(std::move(gathered));
  }
  return arguments;
}

}  // namespace

std::span<const Family> Library() {
  static const auto& families = *[] {
    auto* all = new std::vector{CreationFamily(),     ElementwiseFamily(), BitsFamily(),
                                ShapeFamily(),        JoinFamily(),        SliceFamily(),
                                StrideTricksFamily(), LookUpFamily(),      ReductionFamily()};
    for (const Family& written : PreludeFamilies()) {
      if (HasOverloads(written) || HasIntrinsics(written)) continue;
      const auto& [title, functions] = written;
      auto family = std::ranges::find(*all, title, &Family::title);
      if (family == all->end()) family = all->insert(family, Family{title});
      family->functions.insert(family->functions.end(), functions.begin(), functions.end());
    }
    return all;
  }();
  return families;
}

bool IsInLibrary(std::string_view name) { return !IsIntrinsic(name) && Index().contains(name); }

bool IsIntrinsic(std::string_view name) { return name.starts_with("core."); }

bool IsLibraryModule(std::string_view path) {
  const std::string prefix = fmt::format("{}.", path);
  const auto next = Index().lower_bound(prefix);
  return next != Index().end() && next->first.starts_with(prefix);
}

StatusOr<std::vector<std::optional<Value>>> MatchArguments(std::string_view function,
                                                           std::span<const std::string_view> parameters,
                                                           const Arguments& arguments) {
  if (arguments.positional.size() > parameters.size()) {
    return InvalidArgument("{} takes at most {} arguments, but got {}", function, parameters.size(),
                           arguments.positional.size());
  }
  std::vector<std::optional<Value>> matched(arguments.positional.begin(), arguments.positional.end());
  matched.resize(parameters.size());
  for (const auto& [name, value] : arguments.keywords) {
    const auto position = std::ranges::find(parameters, name) - parameters.begin();
    if (position == parameters.size()) {
      std::string known;
      for (std::string_view parameter : parameters) known.append(known.empty() ? "" : ", ").append(parameter);
      return InvalidArgument("{} has no parameter '{}': it takes ({})", function, name, known);
    }
    if (matched[position]) return InvalidArgument("{} got two values for '{}'", function, name);
    matched[position] = value;
  }
  return matched;
}

namespace {

StatusOr<Value> Run(Context& context, std::string_view name, const Entry& entry, const Arguments& arguments,
                    bool may_overload) {
  BITLATHE_ASSIGN(auto matched,
                  MatchArguments(name, entry.parameter_names, Gathered(context, entry, arguments)));
  BITLATHE_ASSIGN(const bool needs_overload, may_overload ? NeedsOverload(context, entry, matched) : false);
  if (needs_overload) return InvokeOverload(context, name, arguments);
  Call call(context, name);
  for (size_t i = 0; i < matched.size(); ++i) {
    const Parameter& parameter = entry.parameters[i];
    const std::optional<Value>& value = matched[i] ? matched[i] : parameter.default_value;
    if (!value) return InvalidArgument("{} needs the argument '{}'", name, parameter.name);
    if (Status bound = call.Bind(parameter, *value); !bound.ok()) {
      return At(fmt::format("argument '{}' of {}", parameter.name, name), bound);
    }
  }
  BITLATHE_ASSIGN(Value result, entry.function->run(call));
  BITLATHE_TRY(context.Spend());
  return result;
}

}  // namespace

StatusOr<Value> Invoke(Context& context, std::string_view name, const Arguments& arguments) {
  WatchCall(context, name, arguments);
  return Run(context, name, Index().at(name), arguments, !IsIntrinsic(name));
}

StatusOr<Value> InvokeOverload(Context& context, std::string_view name, const Arguments& arguments) {
  if (const auto found = Overloads().find(name); found != Overloads().end())
    return Run(context, name, found->second, arguments, false);
  return InvalidArgument("{} does not take records or complex numbers: use their fields, or .real and .imag",
                         name);
}

Status Call::Bind(const Parameter& parameter, const Value& value) {
  Bound& bound = bound_.emplace_back(Bound{&parameter, value});
  const std::string_view kind = parameter.kind;
  if (kind == "any" || (parameter.may_be_none && value.is<None>())) return OkStatus();

  if (kind == "array" || kind == "operand") {
    return kind == "operand" && value.IsNumber() ? OkStatus() : BindArray(bound, value);
  }
  if (kind == "axis" || kind == "axes") return BindAxes(bound, parameter);
  if (kind == "arrays") {
    BITLATHE_ASSIGN(const Values items, ToItems(context, value));
    if (items.empty()) return InvalidArgument("at least one array is needed");
    for (const Value& item : items) BITLATHE_TRY(BindArray(bound, item));
    bound.value = value;
  } else if (kind == "out") {
    if (value.sequence() != nullptr && value.sequence()->size() == 1) bound.value = value.sequence()->front();
    if (bound.value.array() == nullptr || bound.value.array()->is_scalar) {
      return InvalidArgument("expected an array to write to, not {}", Describe(value));
    }
  } else if (kind == "int") {
    BITLATHE_ASSIGN(bound.integers.emplace_back(), ToInt64(context, value));
  } else if (kind == "ints" || kind == "bounds") {
    const Overflow overflow = kind == "ints" ? Overflow::kRefuse : Overflow::kSaturate;
    BITLATHE_ASSIGN(bound.integers, ToIntegers(context, value, overflow));
  } else if (kind == "bool") {
    BITLATHE_ASSIGN(bound.value, ToTruth(context, value));
  } else if (kind == "dtype") {
    BITLATHE_ASSIGN(bound.value, ToElementType(value));
  } else {
    BITLATHE_CHECK(kind == "str");
    if (!value.is<std::string_view>()) return InvalidArgument("expected a string, not {}", Describe(value));
  }
  return OkStatus();
}

Status Call::BindArray(Bound& bound, const Value& value) {
  BITLATHE_ASSIGN(Array * array, ToArray(context, value));
  BITLATHE_ASSIGN(bound.nodes.emplace_back(), Read(context, *array));
  bound.value = array;
  arrays_.push_back(array);
  return OkStatus();
}

Status Call::BindAxes(Bound& bound, const Parameter& parameter) {
  const int rank = graph.rank(bound_.front().nodes.front());
  Dims axes;
  if (parameter.kind == "axes") {
    BITLATHE_ASSIGN(axes, ToIntegers(context, bound.value));
  } else {
    BITLATHE_ASSIGN(axes.emplace_back(), ToInt64(context, bound.value));
  }
  // Where an axis is optional, NumPy lets a scalar pass for a vector.
  if (rank == 0 && parameter.default_value && bound.value.IsInteger() && (axes[0] == 0 || axes[0] == -1)) {
    bound.value = None{};
    return OkStatus();
  }
  BITLATHE_ASSIGN(bound.integers, NormalizeAxes(axes, rank));
  return OkStatus();
}

const Call::Bound& Call::Find(std::string_view name) const {
  const auto found =
      std::ranges::find(bound_, name, [](const Bound& bound) { return bound.parameter->name; });
  BITLATHE_CHECK(found != bound_.end());
  return *found;
}

ElementType Call::element_type(std::string_view name, ElementType if_none) const {
  return has(name) ? value(name).as<ElementType>() : if_none;
}

std::optional<DType> Call::dtype(std::string_view name) const {
  return has(name) ? std::optional(element_type(name).dtype) : std::nullopt;
}

Arguments Call::Converted() const {
  Arguments converted;
  Values& positional = converted.positional;
  bool has_gathered = false;
  for (const auto& [parameter, value, nodes, integers] : bound_) {
    const std::string_view kind = parameter->kind;
    if (parameter->gathers && kind == "any") {
      positional.insert(positional.end(), value.sequence()->begin(), value.sequence()->end());
      has_gathered = true;
      continue;
    }
    Value argument = value;
    if (!value.is<None>() && (kind == "int" || kind == "axis")) argument = Value(integers.front());
    if (!value.is<None>() && (kind == "ints" || kind == "axes" || kind == "bounds"))
      argument = context.IntegerTuple(integers);
    if (has_gathered) {
      converted.keywords.emplace_back(parameter->name, argument);
    } else {
      positional.push_back(argument);
    }
  }
  return converted;
}

std::pair<NodeId, int> Call::AlongAxis(std::string_view name) const {
  return has("axis") ? std::pair(node(name), axis()) : std::pair(graph.Flat(node(name)), 0);
}

Array* Call::NewLikeArguments(NodeId node, bool big_endian) const {
  Array* array = NewArray(context, node, big_endian);
  if (std::ranges::all_of(arrays_, &Array::HasRowMajorOrder)) return array;
  const auto broadcasts = [&](const Array* each) { return BroadcastsTo(each->shape(), array->shape()); };
  return LaidOut(array, std::ranges::all_of(arrays_, broadcasts) ? IterationOrder(array->shape(), arrays_)
                                                                 : std::nullopt);
}

Array* Call::Result(NodeId node, bool big_endian) const {
  return graph.rank(node) == 0 ? NewResult(context, node) : NewLikeArguments(node, big_endian);
}

StatusOr<Value> Call::ResultOrOut(NodeId node, std::string_view casting) const {
  if (!has("out")) return Result(node);
  Array& out = array("out");
  if (graph.shape(node) != out.shape()) {
    return InvalidArgument("cannot store a result of shape {} in {}", ToString(graph.shape(node)),
                           ToString(out.type));
  }
  BITLATHE_TRY(CheckCast(graph.dtype(node), out.dtype(), casting));
  BITLATHE_TRY(Write(context, out, graph.Convert(node, out.dtype())));
  return &out;
}

}  // namespace bitlathe::frontend
