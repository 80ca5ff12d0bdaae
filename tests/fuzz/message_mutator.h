// Mutates a protobuf message field by field, since most changes to its bytes only make it unreadable.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace google::protobuf {
class Message;
}

namespace bitlathe::fuzz {

// For LLVMFuzzerCustomMutator. `scratch` gives the type, and `words` are strings that it gives a meaning to.
size_t MutateMessage(google::protobuf::Message& scratch, std::span<const std::string_view> words,
                     uint8_t* data, size_t size, size_t max_size, unsigned seed);

}  // namespace bitlathe::fuzz
