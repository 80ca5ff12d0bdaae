// Where the payloads of a type of message are, worked out once from its descriptor.
#pragma once

#include <cstdint>
#include <vector>

namespace google::protobuf {
class Descriptor;
}

namespace bitlathe::wire {

struct Schema {
  struct Field {
    bool is_payload = false;
    const Schema* message = nullptr;  // Only if there may be payloads within it.
  };

  Field operator[](uint64_t number) const { return number < fields.size() ? fields[number] : Field(); }

  const google::protobuf::Descriptor* type;
  std::vector<Field> fields;  // By number, up to the last that is or holds a payload.
};

// Every `bytes` field is a payload, except in a Program: those are hashed and kept, so they hold their own.
const Schema& SchemaFor(const google::protobuf::Descriptor* type);

template <typename Message>
const Schema& SchemaOf() {
  static const Schema& schema = SchemaFor(Message::descriptor());
  return schema;
}

}  // namespace bitlathe::wire
