// Messages whose bulk data is never copied into a std::string.
//
// On the wire they are ordinary protobuf. In memory, each `bytes` field outside a Program holds a
// ticket, and the bytes stay where they were: in a tensor, or in the buffers that they arrived in.
#pragma once

#include <absl/container/inlined_vector.h>
#include <absl/strings/cord.h>

#include <string>

#include "compiler/base/tensor.h"

namespace google::protobuf {
class Message;
}

namespace bitlathe::wire {

class Payloads {
 public:
  // The ticket to put in the field.
  std::string Add(absl::Cord bytes);

  // Empty for a field that is not set.
  absl::Cord Get(const std::string& ticket) const;

 private:
  absl::InlinedVector<absl::Cord, 4> cords_;
};

template <typename Message>
struct Parcel {
  Message message;
  Payloads payloads;
};

absl::Cord Encode(const google::protobuf::Message& message, const Payloads& payloads);
Status Decode(const absl::Cord& bytes, google::protobuf::Message* message, Payloads* payloads);

// Refers to the memory, and holds `owner` until it has been sent. With no owner it has to copy.
absl::Cord Lend(const std::byte* data, int64_t size, std::shared_ptr<const void> owner);
absl::Cord Lend(const Tensor& row_major);

void CopyOut(const absl::Cord& bytes, std::byte* destination);

}  // namespace bitlathe::wire
