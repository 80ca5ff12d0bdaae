// gRPC calls to the Bitlathe service, as bytes. No other file of the client includes gRPC.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "proto/wire/stream.h"

namespace grpc {
class Channel;
class ClientContext;
}  // namespace grpc

namespace bitlathe::client {

// Destroying it cancels the call, unless it has finished.
class StreamingCall : public wire::Stream {
 public:
  virtual void FinishWriting() = 0;

  // The call's own status. Only the reading thread may ask, once there is nothing left to read.
  virtual Status Finish() = 0;

  virtual void Cancel() = 0;
};

// Thread-safe.
class Channel {
 public:
  Channel(std::string address, const std::string& owner, std::optional<std::chrono::milliseconds> timeout);

  const std::string& address() const { return address_; }
  bool is_loopback() const;

  // `method` is a name from service.proto, such as "Execute".
  template <typename Response, typename Request>
  StatusOr<wire::Parcel<Response>> Call(std::string_view method, const wire::Parcel<Request>& request) const {
    BITLATHE_ASSIGN(const wire::Bytes reply, Exchange(method, wire::Encode(request)));
    wire::Parcel<Response> response;
    BITLATHE_TRY(wire::Decode(reply, &response));
    return response;
  }

  // For any method that streams, in either direction. The channel must outlive the call.
  std::unique_ptr<StreamingCall> Open(std::string_view method) const;

 private:
  class GrpcStreamingCall;

  StatusOr<wire::Bytes> Exchange(std::string_view method, const wire::Bytes& request) const;
  void Configure(grpc::ClientContext& context) const;
  Status Explained(const Status& status) const;

  std::string address_;
  std::string owner_;
  std::optional<std::chrono::milliseconds> timeout_;
  std::shared_ptr<grpc::Channel> channel_;
};

}  // namespace bitlathe::client
