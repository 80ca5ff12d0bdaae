#include "proto/wire/schema.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <map>
#include <mutex>

#include "bitlathe/v1/engine.pb.h"

namespace bitlathe::wire {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

using Schemas = std::map<const Descriptor*, Schema>;

const Schema& Find(const Descriptor* type, Schemas& known) {
  const auto [entry, is_new] = known.try_emplace(type, Schema{type});
  Schema& schema = entry->second;
  if (!is_new || type == v1::Program::descriptor()) return schema;
  for (int i = 0; i < type->field_count(); ++i) {
    const FieldDescriptor& field = *type->field(i);
    const Schema* inner = field.message_type() != nullptr ? &Find(field.message_type(), known) : nullptr;
    const bool is_payload = field.type() == FieldDescriptor::TYPE_BYTES;
    if (!is_payload && (inner == nullptr || inner->fields.empty())) continue;
    schema.fields.resize(std::max<size_t>(schema.fields.size(), field.number() + 1));
    schema.fields[field.number()] = {is_payload, inner};
  }
  return schema;
}

}  // namespace

const Schema& SchemaFor(const Descriptor* type) {
  static std::mutex mutex;
  static auto* known = new Schemas;  // Never destroyed, since gRPC's threads outlive `main`.
  const std::scoped_lock lock(mutex);
  return Find(type, *known);
}

}  // namespace bitlathe::wire
