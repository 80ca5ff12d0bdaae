// What it takes to walk an encoded message, worked out once from its descriptor.
#pragma once

#include <cstdint>
#include <vector>

namespace google::protobuf {
class Descriptor;
}

namespace bitlathe::wire {

struct Schema {
  struct Field {
    const Schema* message = nullptr;
    bool is_payload = false;
    bool holds_payloads = false;  // Somewhere within its message.
    // The most bytes in memory for each one of its content on the wire, if it is not a message.
    int expansion = 2;
  };

  Field operator[](uint64_t number) const { return number < fields.size() ? fields[number] : Field(); }

  std::vector<Field> fields;  // By number.
};

// Every `bytes` field is a payload, except in a Program: those are hashed and kept, so they hold their own.
const Schema& SchemaFor(const google::protobuf::Descriptor* type);

template <typename Message>
const Schema& SchemaOf() {
  static const Schema& schema = SchemaFor(Message::descriptor());
  return schema;
}

}  // namespace bitlathe::wire
