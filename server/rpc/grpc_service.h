// Puts handlers behind gRPC, with what every call needs: its token, its limits and its record.
#pragma once

#include <grpcpp/impl/service_type.h>

#include <deque>
#include <functional>
#include <string>

#include "proto/wire/stream.h"
#include "server/access/access.h"
#include "server/handlers/resources.h"

namespace bitlathe::server {

enum class Audience : uint8_t {
  kClients,  // They need a token, if the server has any.
  kAnybody,
  kProbes,  // Anybody, even when the server has no room for another call.
};

class GrpcService : public grpc::Service {
 public:
  using UnaryHandler = std::function<StatusOr<wire::Bytes>(const Caller&, const wire::Bytes&)>;
  using StreamHandler = std::function<Status(const Caller&, wire::MessageStream&)>;

  GrpcService(std::string name, Resources& resources, const Access& access);

  template <typename Request, typename Response>
  void Add(const char* name,
           Status (*handler)(const Caller&, const wire::Parcel<Request>&, wire::Parcel<Response>&),
           Audience audience = Audience::kClients) {
    AddUnary(name, audience,
             [this, handler](const Caller& caller, const wire::Bytes& bytes) -> StatusOr<wire::Bytes> {
               wire::Parcel<Request> request;
               wire::Parcel<Response> response;
               BITLATHE_TRY(wire::Decode(bytes, &request, permitter_));
               BITLATHE_TRY(handler(caller, request, response));
               return wire::Encode(response);
             });
  }

  // On the wire, a call that streams one way is a call that streams both ways.
  void Add(const char* name, const StreamHandler& handler, Audience audience = Audience::kClients);

 private:
  void AddUnary(const char* name, Audience audience, const UnaryHandler& handler);
  const char* PathOf(const char* name);

  std::string name_;
  Resources& resources_;
  const Access& access_;
  wire::ParsePermitter permitter_;
  std::deque<std::string> paths_;  // gRPC keeps the pointers.
};

}  // namespace bitlathe::server
