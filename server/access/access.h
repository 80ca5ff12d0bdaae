// Who may call: TLS, clients' certificates and bearer tokens.
#pragma once

#include <atomic>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/base/status.h"

namespace bitlathe::server {

class FileFollower;

// Paths, each empty for none.
struct AccessOptions {
  std::string tls_cert;
  std::string tls_key;
  std::string tls_client_ca;
  std::string token_file;
  bool insecure = false;  // Allows listening beyond loopback without both TLS and a way to identify callers.

  bool has_tls() const { return !tls_cert.empty(); }
  bool has_tokens() const { return !token_file.empty(); }
  bool identifies_callers() const { return has_tokens() || !tls_client_ca.empty(); }
};

// PEM text that has been checked.
struct TlsMaterial {
  std::string chain;
  std::string key;
  std::string client_ca;  // Empty unless clients need a certificate.
};

// What the files say now. A change that leaves them unusable is logged, and the old contents stay in force.
// Thread-safe.
class Access {
 public:
  static StatusOr<std::unique_ptr<Access>> Load(const AccessOptions& options);
  ~Access();

  bool needs_token() const { return tokens_ != nullptr; }

  // `authorization` is the metadata of that name, or empty. Takes no lock.
  Status CheckToken(std::string_view authorization) const;

  // Null without TLS. After a change it is another object.
  std::shared_ptr<const TlsMaterial> tls() const;

 private:
  using Tokens = std::vector<std::string>;

  Access() = default;
  Status FollowTokens(const AccessOptions& options);
  Status FollowTls(const AccessOptions& options);

  std::deque<Tokens> every_token_list_;  // None is freed, since a call may be reading it.
  std::atomic<const Tokens*> tokens_ = nullptr;
  mutable std::mutex tls_mutex_;
  std::shared_ptr<const TlsMaterial> tls_;
  std::vector<std::unique_ptr<FileFollower>> followers_;  // Last, so that they stop first.
};

}  // namespace bitlathe::server
