// Two bytes on the wire can parse into a message of hundreds, so a limit on a message's size is not one on
// its memory.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace google::protobuf {
class Descriptor;
}

namespace bitlathe {

// Roughly how much memory parsing `bytes` as a `type` would take, apart from the contents of strings and
// of packed floats, which are no larger than on the wire. It allocates nothing, and stops counting once it
// is past `limit`. There is no answer for bytes that are malformed, hold groups or nest too deeply.
std::optional<int64_t> ParsingOverhead(std::string_view bytes, const google::protobuf::Descriptor& type,
                                       int64_t limit);

}  // namespace bitlathe
