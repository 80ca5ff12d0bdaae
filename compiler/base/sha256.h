#pragma once

#include <string>
#include <string_view>

namespace bitlathe {

// 64 hexadecimal digits.
std::string Sha256(std::string_view bytes);

}  // namespace bitlathe
