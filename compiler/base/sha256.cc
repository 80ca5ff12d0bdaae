#include "compiler/base/sha256.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>

#include "compiler/base/status.h"

namespace bitlathe {

std::string Sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  BITLATHE_CHECK(SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data()));
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace bitlathe
