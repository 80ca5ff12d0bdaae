// Tokens, certificates and keys, as the server and the clients read them. Every refusal names the file,
// and none quotes a secret.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compiler/base/status.h"

namespace bitlathe::wire {

struct CredentialFile {
  std::string path;
  std::string text;

  bool operator==(const CredentialFile&) const = default;
};

// UTF-8 text of at most 16 MiB. The file may be a pipe.
StatusOr<CredentialFile> ReadCredentialFile(const std::string& path);

// Whether it can follow "Bearer " in a header.
bool IsToken(std::string_view text);

// One or more, each on its own line. A `#` that begins a word begins a comment.
StatusOr<std::vector<std::string>> ParseTokens(const CredentialFile& file);

// That it holds one or more PEM certificates, and no damaged one.
Status CheckCertificates(const CredentialFile& file);

// That TLS can use the chain, and that the key is its first certificate's.
Status CheckIdentity(const CredentialFile& chain, const CredentialFile& key);

}  // namespace bitlathe::wire
