#include "runtime/plan_cache.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "compiler/base/checkpoint.h"
#include "compiler/frontend/limits.h"
#include "runtime/prepared_program.h"
#include "runtime/program_registry.h"
#include "runtime/stopwatch.h"

namespace bitlathe {
namespace {

void Append(std::string& key, int64_t number) {
  key.append(reinterpret_cast<const char*>(&number), sizeof number);
}

std::vector<Alias> FindAliases(const Call& call) {
  std::vector<Alias> aliases;
  for (int output = 0; output < std::ssize(call.outputs); ++output) {
    const Tensor& destination = call.outputs[output];
    if (destination.data() == nullptr) continue;
    Checkpoint();
    for (int input = 0; input < std::ssize(call.arguments); ++input) {
      const Tensor& value = call.arguments[input].value;
      if (value.data() == destination.data() && value.type() == destination.type() &&
          value.strides() == destination.strides()) {
        aliases.push_back({output, input});
      }
    }
  }
  return aliases;
}

// The key without the values. Each list follows its length, so no key is the start of another.
std::string Signature(const Call& call, std::span<const Alias> aliases) {
  std::string key;
  key.reserve(256);
  key += call.program->id;
  Append(key, call.options.no_optimize() ? 1 : 0);
  Append(key, std::ssize(call.arguments));
  for (const auto& [name, value] : call.arguments) {
    Append(key, std::ssize(name));
    key += name;
    Append(key, static_cast<int>(value.dtype()));
    Append(key, value.type().rank());
    for (const int64_t extent : value.shape()) Append(key, extent);
    for (const int64_t stride : value.strides()) Append(key, stride);
  }
  Append(key, std::ssize(aliases));
  for (const Alias& alias : aliases) {
    Append(key, alias.output);
    Append(key, alias.input);
  }
  return key;
}

// The rest of the key. There is none if one of these arguments has a type and no data.
std::optional<std::string> Values(const Call& call, std::span<const int> positions) {
  std::string key;
  for (const int position : positions) {
    const Tensor& value = call.arguments[position].value;
    if (value.data() == nullptr && value.type().element_count() > 0) return std::nullopt;
    Append(key, position);
    for (int64_t i = 0; i < value.type().element_count(); ++i) Append(key, static_cast<int64_t>(value.At(i)));
  }
  return key;
}

// One that decides a shape is about to be copied, and its few elements may lie gigabytes apart.
void PackSmallArguments(Call& call) {
  for (auto& [name, value] : call.arguments) {
    const bool is_small = value.type().element_count() <= frontend::kMaxSmallInputElements;
    if (is_small && value.data() != nullptr && !value.IsRowMajor()) value = value.RowMajor();
  }
}

// If a value changed between the front end's reading it and ours, other clients would find the wrong
// graph under the key. So what another process can write is copied, and then read again.
StatusOr<Specialization> SpecializeOnStableValues(Call& call) {
  std::vector<bool> is_stable(call.arguments.size(), !call.arguments_may_change);
  while (true) {
    BITLATHE_ASSIGN(Specialization specialization, call.program->program->Specialize(call.arguments));
    if (std::ranges::all_of(specialization.shape_deciding, [&](int i) { return is_stable[i]; })) {
      return specialization;
    }
    for (const int position : specialization.shape_deciding) {
      Tensor& value = call.arguments[position].value;
      const Tensor copy = Tensor::Allocate(value.type());
      value.CopyTo(copy);
      value = copy;
      is_stable[position] = true;
    }
  }
}

}  // namespace

struct PlanCache::Entry {
  std::vector<int> shape_deciding;
  std::string values;
  std::shared_ptr<PreparedProgram> prepared;
};

// Which values belong in the key is known only after specialising. So the latest entry for a
// signature is also kept under the signature alone, where it says which to read.
std::shared_ptr<const PlanCache::Entry> PlanCache::Find(const std::string& signature, const Call& call) {
  std::shared_ptr<const Entry> latest = entries_.Find(signature);
  if (latest == nullptr) return nullptr;
  const std::optional<std::string> values = Values(call, latest->shape_deciding);
  if (!values) return nullptr;
  return *values == latest->values ? latest : entries_.Find(signature + *values);
}

StatusOr<std::shared_ptr<PreparedProgram>> PlanCache::Get(Call& call) {
  if (call.arguments_may_change) PackSmallArguments(call);
  const std::vector<Alias> aliases = FindAliases(call);
  std::string signature = Signature(call, aliases);
  if (const auto entry = Find(signature, call)) {
    ++hits_;
    call.report.set_plan_cache_hit(true);
    return entry->prepared;
  }
  ++misses_;
  const Stopwatch stopwatch;
  BITLATHE_ASSIGN(Specialization specialization, SpecializeOnStableValues(call));
  call.report.set_specialize_seconds(stopwatch.Elapsed());

  auto prepared = std::make_shared<PreparedProgram>(std::move(specialization.graph), aliases, call);
  BITLATHE_ASSIGN(prepared->memory_pass, memory_.Take(prepared->memory_bytes()));
  const std::optional<std::string> values = Values(call, specialization.shape_deciding);
  if (!values) return prepared;
  const auto entry = std::make_shared<const Entry>(Entry{specialization.shape_deciding, *values, prepared});
  if (!values->empty()) entries_.Insert(signature + *values, entry, prepared->memory_bytes());
  entries_.Insert(std::move(signature), entry, prepared->memory_bytes());
  return prepared;
}

}  // namespace bitlathe
