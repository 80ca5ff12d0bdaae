#include "server/access/access.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <openssl/crypto.h>

#include <utility>

#include "server/access/file_follower.h"

namespace bitlathe::server {

StatusOr<std::unique_ptr<Access>> Access::Load(const AccessOptions& options) {
  std::unique_ptr<Access> access(new Access);
  if (options.has_tokens()) BITLATHE_TRY(access->FollowTokens(options));
  if (options.has_tls()) BITLATHE_TRY(access->FollowTls(options));
  return access;
}

Access::~Access() = default;

Status Access::FollowTokens(const AccessOptions& options) {
  const auto adopt = [this](const FileFollower::Files& files) -> Status {
    BITLATHE_ASSIGN(Tokens tokens, wire::ParseTokens(files[0]));
    tokens_ = &every_token_list_.emplace_back(std::move(tokens));
    return OkStatus();
  };
  BITLATHE_ASSIGN(followers_.emplace_back(), FileFollower::Start("tokens", {options.token_file}, adopt));
  return OkStatus();
}

Status Access::FollowTls(const AccessOptions& options) {
  std::vector<std::string> paths = {options.tls_cert, options.tls_key};
  if (!options.tls_client_ca.empty()) paths.push_back(options.tls_client_ca);
  const auto adopt = [this](const FileFollower::Files& files) -> Status {
    BITLATHE_TRY(wire::CheckIdentity(files[0], files[1]));
    TlsMaterial material{.chain = files[0].text, .key = files[1].text};
    if (files.size() > 2) {
      BITLATHE_TRY(wire::CheckCertificates(files[2]));
      material.client_ca = files[2].text;
    }
    const std::scoped_lock lock(tls_mutex_);
    tls_ = std::make_shared<const TlsMaterial>(std::move(material));
    return OkStatus();
  };
  BITLATHE_ASSIGN(followers_.emplace_back(), FileFollower::Start("certificates", std::move(paths), adopt));
  return OkStatus();
}

Status Access::CheckToken(std::string_view authorization) const {
  const Tokens* tokens = tokens_;
  if (tokens == nullptr) return OkStatus();
  constexpr absl::string_view kScheme = "Bearer ";
  const absl::string_view header(authorization.data(), authorization.size());
  if (!absl::StartsWithIgnoreCase(header, kScheme)) {
    return absl::UnauthenticatedError(
        "this server needs a token, as the metadata `authorization: Bearer TOKEN`");
  }
  const absl::string_view given = absl::StripAsciiWhitespace(header.substr(kScheme.size()));
  // The time taken shows neither which token matched nor how much of one.
  bool is_known = false;
  for (const std::string& token : *tokens) {
    is_known |= token.size() == given.size() && CRYPTO_memcmp(token.data(), given.data(), given.size()) == 0;
  }
  return is_known ? OkStatus() : absl::UnauthenticatedError("this server does not accept the token");
}

std::shared_ptr<const TlsMaterial> Access::tls() const {
  const std::scoped_lock lock(tls_mutex_);
  return tls_;
}

}  // namespace bitlathe::server
