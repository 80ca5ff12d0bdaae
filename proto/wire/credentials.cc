#include "proto/wire/credentials.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <memory>

#include "proto/wire/unix_socket.h"
#include "proto/wire/utf8.h"

namespace bitlathe::wire {
namespace {

constexpr size_t kMaxFileBytes = size_t{16} << 20;
constexpr size_t kMaxTokenBytes = 4096;  // gRPC refuses a call whose metadata passes 8 KiB.

template <typename Object>
using Owned = std::unique_ptr<Object, void (*)(Object*)>;

Owned<BIO> Reader(const std::string& text) {
  return {BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all};
}

// Without it, OpenSSL would ask at the terminal.
int NoPassphrase(char* /*buffer*/, int /*size*/, int /*is_writing*/, void* /*context*/) { return -1; }

// Leaves this thread's queue of errors empty, as gRPC expects to find it.
unsigned long TakeError() {
  const unsigned long error = ERR_peek_last_error();
  ERR_clear_error();
  return error;
}

StatusOr<Owned<X509>> FirstCertificate(const CredentialFile& file) {
  const Owned<BIO> reader = Reader(file.text);
  std::vector<Owned<X509>> chain;
  while (X509* next = PEM_read_bio_X509(reader.get(), nullptr, NoPassphrase, nullptr)) {
    chain.emplace_back(next, X509_free);
  }
  if (ERR_GET_REASON(TakeError()) != PEM_R_NO_START_LINE) {
    return InvalidArgument("{}: certificate {} is damaged", file.path, chain.size() + 1);
  }
  if (chain.empty()) return InvalidArgument("{}: there is no PEM certificate in it", file.path);
  return std::move(chain.front());
}

}  // namespace

StatusOr<CredentialFile> ReadCredentialFile(const std::string& path) {
  const auto unreadable = [&] {
    return InvalidArgument("{}: cannot read it: {}", path, std::generic_category().message(errno));
  };
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.is_open()) return unreadable();
  std::string bytes;
  std::array<char, 4096> block{};
  while (const ssize_t size = TEMP_FAILURE_RETRY(read(file.get(), block.data(), block.size()))) {
    if (size < 0) return unreadable();
    bytes.append(block.data(), size);
    if (bytes.size() > kMaxFileBytes) return InvalidArgument("{}: it has more than 16 MiB", path);
  }
  BITLATHE_ASSIGN(std::string text, Utf8Text(bytes, path));
  return CredentialFile{path, std::move(text)};
}

bool IsToken(std::string_view text) {
  return !text.empty() && text.size() <= kMaxTokenBytes && std::ranges::all_of(text, absl::ascii_isgraph);
}

StatusOr<std::vector<std::string>> ParseTokens(const CredentialFile& file) {
  std::vector<std::string> tokens;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(file.text, '\n')) {
    ++number;
    std::vector<std::string> words = absl::StrSplit(line, absl::ByAnyChar(" \t\r"), absl::SkipEmpty());
    words.erase(std::ranges::find(words, '#', [](const std::string& word) { return word[0]; }), words.end());
    if (words.empty()) continue;
    if (words.size() > 1 || !IsToken(words[0])) {
      return InvalidArgument("{}:{}: a token is one word of at most {} printable ASCII characters", file.path,
                             number, kMaxTokenBytes);
    }
    tokens.push_back(std::move(words[0]));
  }
  if (tokens.empty()) return InvalidArgument("{}: there is no token in it", file.path);
  return tokens;
}

Status CheckCertificates(const CredentialFile& file) { return FirstCertificate(file).status(); }

Status CheckIdentity(const CredentialFile& chain, const CredentialFile& key) {
  BITLATHE_ASSIGN(const Owned<X509> certificate, FirstCertificate(chain));
  const Owned<EVP_PKEY> secret(
      PEM_read_bio_PrivateKey(Reader(key.text).get(), nullptr, NoPassphrase, nullptr), EVP_PKEY_free);
  const bool matches = secret != nullptr && X509_check_private_key(certificate.get(), secret.get()) == 1;
  ERR_clear_error();
  if (secret == nullptr)
    return InvalidArgument("{}: there is no unencrypted PEM private key in it", key.path);
  if (!matches)
    return InvalidArgument("{}: this is not the key of the certificate in {}", key.path, chain.path);

  const Owned<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  BITLATHE_CHECK(context != nullptr);
  if (SSL_CTX_use_certificate(context.get(), certificate.get()) == 1) return OkStatus();
  const char* reason = ERR_reason_error_string(TakeError());
  return InvalidArgument("{}: OpenSSL refuses it: {}", chain.path,
                         reason != nullptr ? reason : "no reason given");
}

}  // namespace bitlathe::wire
