#include "compiler/base/sha256.h"

#define OPENSSL_SUPPRESS_DEPRECATED
#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>

#include "compiler/base/status.h"

namespace bitlathe {

std::string Sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  // OpenSSL's newer calls first load its providers, which takes longer than a small program's whole run.
  SHA256_CTX state;
  BITLATHE_CHECK(SHA256_Init(&state) && SHA256_Update(&state, bytes.data(), bytes.size()) &&
                 SHA256_Final(digest.data(), &state));
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace bitlathe
