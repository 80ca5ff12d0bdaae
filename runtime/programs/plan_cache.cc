#include "runtime/programs/plan_cache.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/base/checkpoint.h"
#include "compiler/base/footprint.h"
#include "compiler/base/stopwatch.h"
#include "compiler/frontend/limits.h"
#include "runtime/programs/destinations.h"
#include "runtime/threads/fork.h"

namespace bitlathe {
namespace {

void Append(std::string& key, int64_t number) {
  key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// So that the order in which a caller lists the arguments changes neither the plan nor its listing.
// Names that do not fit the program are left for the front end to refuse.
void SortArguments(Invocation& invocation) {
  const std::vector<std::string>& names = invocation.program->input_names;
  if (std::ranges::equal(invocation.arguments, names, {}, &Argument::name)) return;
  absl::flat_hash_map<std::string_view, size_t> positions;
  for (const std::string& name : names) positions.emplace(name, positions.size());
  std::ranges::sort(invocation.arguments, {}, [&](const Argument& argument) {
    const auto found = positions.find(argument.name);
    return found != positions.end() ? found->second : positions.size();
  });
}

std::vector<Alias> FindAliases(const Invocation& invocation) {
  std::vector<Alias> aliases;
  for (int output = 0; output < std::ssize(invocation.destinations); ++output) {
    if (invocation.destinations[output].data() == nullptr) continue;
    Checkpoint();
    for (int input = 0; input < std::ssize(invocation.arguments); ++input) {
      if (IsAlias(invocation.destinations, output, invocation.arguments[input].value))
        aliases.push_back({output, input});
    }
  }
  return aliases;
}

// The key without the values. Each list follows its length, so no key is the start of another.
std::string Signature(const Invocation& invocation, std::span<const Alias> aliases, const Dims& sizes) {
  std::string key;
  key.reserve(256);
  Append(key, std::ssize(invocation.program->id));
  key += invocation.program->id;
  Append(key, invocation.simplifies ? 1 : 0);
  Append(key, std::ssize(invocation.arguments));
  for (const auto& [name, value, big_endian, element, window] : invocation.arguments) {
    Append(key, std::ssize(name));
    key += name;
    Append(key, static_cast<int>(value.dtype()));
    Append(key, big_endian ? 1 : 0);
    Append(key, std::ssize(element));
    key += element;
    Append(key, value.type().rank());
    for (const int64_t extent : value.shape()) Append(key, extent);
    for (const int64_t stride : value.strides()) Append(key, stride);
    Append(key, window ? 1 : 0);
    for (int axis = 0; window && axis < value.type().rank(); ++axis) {
      for (const int64_t number :
           {window->whole[axis], window->part.starts[axis], window->part.axes[axis].step})
        Append(key, number);
    }
  }
  Append(key, std::ssize(aliases));
  for (const Alias& alias : aliases) {
    Append(key, alias.output);
    Append(key, alias.input);
  }
  Append(key, std::ssize(sizes));
  for (const int64_t size : sizes) Append(key, size);
  return key;
}

// The rest of the key. There is none if one of these arguments has a type and no data.
std::optional<std::string> Values(const Invocation& invocation, std::span<const int> positions) {
  std::string key;
  for (const int position : positions) {
    const Tensor& value = invocation.arguments[position].value;
    if (value.data() == nullptr && value.type().element_count() > 0) return std::nullopt;
    Append(key, position);
    for (int64_t i = 0; i < value.type().element_count(); ++i) Append(key, static_cast<int64_t>(value.At(i)));
  }
  return key;
}

// One that decides a shape is about to be copied, and its few elements may lie gigabytes apart.
void PackSmallArguments(Invocation& invocation) {
  for (Argument& argument : invocation.arguments) {
    Tensor& value = argument.value;
    const bool is_small = value.type().element_count() <= frontend::kMaxSmallInputElements;
    if (is_small && value.data() != nullptr && !value.IsRowMajor())
      value = PackedInto(Tensor::Allocate(value.type()), value);
  }
}

// If a value changed between the front end's reading it and ours, other clients would find the wrong
// graph under the key. So what another process can write is copied, and then read again.
StatusOr<Specialization> SpecializeOnStableValues(Invocation& invocation, const Dims& sizes) {
  std::vector<bool> is_stable(invocation.arguments.size(), !invocation.arguments_may_change);
  while (true) {
    BITLATHE_ASSIGN(Specialization specialization,
                    invocation.program->program->Specialize(invocation.arguments, &sizes));
    if (std::ranges::all_of(specialization.shape_deciding, [&](int i) { return is_stable[i]; })) {
      return specialization;
    }
    for (const int position : specialization.shape_deciding) {
      Tensor& value = invocation.arguments[position].value;
      value = PackedInto(Tensor::Allocate(value.type()), value);
      is_stable[position] = true;
    }
  }
}

}  // namespace

PipelineOptions Canonicalize(Invocation& invocation) {
  SortArguments(invocation);
  if (invocation.arguments_may_change) PackSmallArguments(invocation);
  PipelineOptions options{.aliases = FindAliases(invocation), .simplifies = invocation.simplifies};
  for (const Argument& argument : invocation.arguments)
    options.input_strides.push_back(argument.value.strides());
  return options;
}

struct PlanCache::Entry {
  std::string values;
  std::shared_ptr<PreparedProgram> prepared;
};

// Which values belong in the key is known only after specialising. So the latest entry for a
// signature is also kept under the signature alone, where it says which to read.
std::shared_ptr<PreparedProgram> PlanCache::Find(const std::string& signature, const Invocation& invocation) {
  std::shared_ptr<const Entry> entry = entries_.Find(signature);
  if (entry == nullptr) return nullptr;
  const std::optional<std::string> values = Values(invocation, entry->prepared->shape_deciding());
  if (!values) return nullptr;
  if (*values != entry->values) entry = entries_.Find(signature + *values);
  return entry != nullptr ? entry->prepared : nullptr;
}

StatusOr<std::shared_ptr<PreparedProgram>> PlanCache::Build(std::string signature, Invocation& invocation,
                                                            const Dims& sizes, PipelineOptions options,
                                                            CallReport& report) {
  const Hooks::Hold planning = hooks_.on_planning(report);
  const UnforkableSection section;
  Stopwatch stopwatch;
  BITLATHE_ASSIGN(Specialization source, SpecializeOnStableValues(invocation, sizes));
  if (source.is_measurement) options.aliases.clear();
  report.specialize_seconds += stopwatch.Lap();
  auto prepared = std::make_shared<PreparedProgram>(std::move(source), sizes, std::move(options));
  if (invocation.simplifies) report.simplify_seconds += stopwatch.Lap();

  BITLATHE_ASSIGN(prepared->memory, hooks_.on_keeping(prepared->memory_bytes()));
  const std::optional<std::string> values = Values(invocation, prepared->shape_deciding());
  if (!values) return prepared;
  const auto entry = std::make_shared<const Entry>(Entry{*values, prepared});
  if (!values->empty()) entries_.Insert(signature + *values, entry, prepared->memory_bytes());
  entries_.Insert(std::move(signature), entry, prepared->memory_bytes());
  return prepared;
}

StatusOr<int64_t> PlanCache::Measure(const PreparedCall& measurement, CallReport& report) const {
  if (const Status has_data = measurement.program->CheckInputsHaveData(measurement.operands.inputs);
      !has_data.ok())
    return InvalidArgument("a size in the program depends on the data, and {}",
                           std::string(has_data.message()));
  BITLATHE_ASSIGN(const Tensor size, hooks_.measure(measurement, report));
  return static_cast<int64_t>(size.At(0));
}

StatusOr<PreparedCall> PlanCache::Get(Invocation invocation, CallReport& report) {
  PipelineOptions options = Canonicalize(invocation);
  report.plan_cache_hit = true;
  for (Dims sizes;;) {
    std::string signature = Signature(invocation, options.aliases, sizes);
    PreparedCall call{Find(signature, invocation)};
    if (call.program == nullptr) {
      if (std::exchange(report.plan_cache_hit, false)) ++misses_;
      BITLATHE_ASSIGN(call.program, Build(std::move(signature), invocation, sizes, options, report));
    }
    if (call.program->is_measurement()) {
      for (const Argument& argument : invocation.arguments) call.operands.inputs.push_back(argument.value);
      BITLATHE_ASSIGN(sizes.emplace_back(), Measure(call, report));
      continue;
    }
    if (report.plan_cache_hit) ++hits_;
    for (Argument& argument : invocation.arguments) call.operands.inputs.push_back(std::move(argument.value));
    call.operands.destinations = std::move(invocation.destinations);
    return call;
  }
}

}  // namespace bitlathe
