#include "server/rpc/caller_name.h"

#include <grpc/grpc_security_constants.h>
#include <grpcpp/server_context.h>

#include "proto/wire/messages.h"

namespace bitlathe::server {
namespace {

std::string CertificateOf(const grpc::ServerContext& context) {
  const std::shared_ptr<const grpc::AuthContext> peer = context.auth_context();
  if (peer == nullptr) return "";
  const auto found = peer->FindPropertyValues(GRPC_X509_PEM_CERT_PROPERTY_NAME);
  return found.empty() ? "" : std::string(found.front().data(), found.front().size());
}

// Some releases of gRPC escape the brackets.
bool IsOnThisHost(std::string_view peer) {
  return !peer.starts_with("ipv") || peer.starts_with("ipv4:127.") || peer.starts_with("ipv6:[::1]") ||
         peer.starts_with("ipv6:%5B::1%5D");
}

}  // namespace

std::string_view Metadata(const grpc::ServerContext& context, const char* key) {
  const auto found = context.client_metadata().find(key);
  if (found == context.client_metadata().end()) return {};
  return {found->second.data(), found->second.size()};
}

std::string CallerName(const grpc::ServerContext& context, std::string_view token) {
  const std::string peer = context.peer();
  const std::string certificate = CertificateOf(context);
  if (token.empty() && certificate.empty() && IsOnThisHost(peer)) {
    const std::string_view owner = Metadata(context, wire::kOwnerKey);
    return owner.empty() ? peer : fmt::format("owner:{}", owner);
  }
  return fmt::format("{} {} {}", peer.substr(0, peer.rfind(':')), token, certificate);
}

}  // namespace bitlathe::server
