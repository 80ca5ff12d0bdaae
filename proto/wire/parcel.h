// Messages whose bulk data is never copied into a std::string.
//
// On the wire they are ordinary protobuf. In memory, each `bytes` field outside a Program holds a
// ticket, and the bytes stay where they were: in a tensor, or in the buffers that they arrived in.
#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <memory>
#include <string>

#include "proto/wire/bytes.h"
#include "proto/wire/schema.h"

namespace google::protobuf {
class MessageLite;
}

namespace bitlathe::wire {

class Payloads {
 public:
  // The ticket to put in the field.
  std::string Add(Bytes bytes);

  // Empty for a field that is not set.
  const Bytes& Get(std::string_view ticket) const;

 private:
  absl::InlinedVector<Bytes, 2> all_;
};

template <typename Message>
struct Parcel {
  Message message;
  Payloads payloads;
  std::shared_ptr<const void> permit;
};

// A parsed message can take a hundred times its encoded size. This is told how much at most, beforehand,
// and may refuse. What it gives is held as long as the message.
using ParsePermitter = std::function<StatusOr<std::shared_ptr<const void>>(int64_t bytes)>;

Bytes EncodeMessage(const google::protobuf::MessageLite& message, const Schema& schema,
                    const Payloads& payloads);
StatusOr<std::shared_ptr<const void>> DecodeMessage(const Bytes& bytes, const Schema& schema,
                                                    const ParsePermitter& permitter,
                                                    google::protobuf::MessageLite* message,
                                                    Payloads* payloads);

template <typename Message>
Bytes Encode(const Parcel<Message>& parcel) {
  return EncodeMessage(parcel.message, SchemaOf<Message>(), parcel.payloads);
}

template <typename Message>
Status Decode(const Bytes& bytes, Parcel<Message>* parcel, const ParsePermitter& permitter = nullptr) {
  BITLATHE_ASSIGN(parcel->permit,
                  DecodeMessage(bytes, SchemaOf<Message>(), permitter, &parcel->message, &parcel->payloads));
  return OkStatus();
}

}  // namespace bitlathe::wire
