// This uses gRPC's C interface. The file watcher of its C++ interface adopts whatever it reads, so a key
// that does not match its certificate would end every handshake.
#include "server/access/tls_credentials.h"

#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>

#include <utility>

#include "server/access/access.h"

#if __has_include(<grpc/credentials.h>)
#include <grpc/credentials.h>
#endif

namespace bitlathe::server {
namespace {

// gRPC calls Fetch before each handshake, under a lock.
class CertificateSource {
 public:
  explicit CertificateSource(const Access& access) : access_(access) {}

  grpc_server_credentials* NewCredentials() {
    const auto clients = access_.tls()->client_ca.empty()
                             ? GRPC_SSL_DONT_REQUEST_CLIENT_CERTIFICATE
                             : GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
    return grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(clients, Fetch, this));
  }

 private:
  static grpc_ssl_certificate_config_reload_status Fetch(void* self,
                                                         grpc_ssl_server_certificate_config** config) {
    auto& source = *static_cast<CertificateSource*>(self);
    const std::shared_ptr<const TlsMaterial> tls = source.access_.tls();
    if (std::exchange(source.fetched_, tls) == tls) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    const grpc_ssl_pem_key_cert_pair identity{tls->key.c_str(), tls->chain.c_str()};
    // gRPC insists on authorities even when it asks clients for no certificate.
    const std::string& authorities = tls->client_ca.empty() ? tls->chain : tls->client_ca;
    *config = grpc_ssl_server_certificate_config_create(authorities.c_str(), &identity, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  const Access& access_;
  std::shared_ptr<const TlsMaterial> fetched_;
};

#if __has_include(<grpc/credentials.h>)

class Credentials : private CertificateSource, public grpc::ServerCredentials {
 public:
  explicit Credentials(const Access& access)
      : CertificateSource(access), ServerCredentials(NewCredentials()) {}
};

#else  // In older releases, the base class holds nothing.

class Credentials : private CertificateSource, public grpc::ServerCredentials {
 public:
  explicit Credentials(const Access& access) : CertificateSource(access), credentials_(NewCredentials()) {}
  ~Credentials() override { grpc_server_credentials_release(credentials_); }

 private:
  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>& /*processor*/) override {
    BITLATHE_UNREACHABLE();
  }

  int AddPortToServer(const std::string& address, grpc_server* server) override {
    return grpc_server_add_http2_port(server, address.c_str(), credentials_);
  }

  grpc_server_credentials* credentials_;
};

#endif

}  // namespace

std::shared_ptr<grpc::ServerCredentials> MakeTlsCredentials(const Access& access) {
  return std::make_shared<Credentials>(access);
}

}  // namespace bitlathe::server
