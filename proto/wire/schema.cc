#include "proto/wire/schema.h"

#include <google/protobuf/descriptor.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "bitlathe/v1/engine.pb.h"

namespace bitlathe::wire {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// A one-byte varint can become eight, in an array that grows by doubling.
constexpr int kPackedVarintExpansion = 16;

int ExpansionOf(const FieldDescriptor& field) {
  const bool is_float =
      field.type() == FieldDescriptor::TYPE_FLOAT || field.type() == FieldDescriptor::TYPE_DOUBLE;
  return field.is_packable() && !is_float ? kPackedVarintExpansion : Schema::Field().expansion;
}

class Schemas {
 public:
  // Only a Program nests in itself, and it holds no payloads, so an unfinished schema misleads nobody.
  const Schema& Get(const Descriptor* type, bool in_program) {
    in_program |= type == v1::Program::descriptor();
    const auto [entry, is_new] = known_.try_emplace({type, in_program});
    Schema& schema = entry->second;
    for (int i = 0; is_new && i < type->field_count(); ++i) {
      const FieldDescriptor& described = *type->field(i);
      Schema::Field field{.is_payload = !in_program && described.type() == FieldDescriptor::TYPE_BYTES,
                          .expansion = ExpansionOf(described)};
      if (described.message_type() != nullptr) {
        field.message = &Get(described.message_type(), in_program);
        field.holds_payloads = std::ranges::any_of(field.message->fields, [](const Schema::Field& inner) {
          return inner.is_payload || inner.holds_payloads;
        });
      }
      schema.fields.resize(std::max<size_t>(schema.fields.size(), described.number() + 1));
      schema.fields[described.number()] = field;
    }
    return schema;
  }

 private:
  std::map<std::pair<const Descriptor*, bool>, Schema> known_;
};

}  // namespace

const Schema& SchemaFor(const Descriptor* type) {
  static std::mutex mutex;
  static auto* schemas = new Schemas;  // Never destroyed, since gRPC's threads outlive `main`.
  const std::scoped_lock lock(mutex);
  return schemas->Get(type, false);
}

}  // namespace bitlathe::wire
