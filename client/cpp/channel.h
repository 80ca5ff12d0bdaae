// gRPC calls to the Bitlathe service, as bytes. No other file of the client includes gRPC.
#pragma once

#include <atomic>
#include <chrono>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "client/cpp/options.h"
#include "proto/wire/stream.h"

namespace grpc {
class Channel;
class ClientContext;
class Status;
}  // namespace grpc

namespace bitlathe::client {

using Deadline = std::chrono::system_clock::time_point;

// Destroying it cancels the call, unless it has finished.
class StreamingCall : public wire::MessageStream {
 public:
  virtual void FinishWriting() = 0;

  // The call's own status. Only the reading thread may ask, once there is nothing left to read.
  virtual Status Finish() = 0;

  // Only the reading thread may.
  virtual void Cancel() = 0;
};

// Each call is one attempt; see retry.h. A call that is cut off, in whatever way, is UNAVAILABLE.
// Thread-safe.
class Channel {
 public:
  // If the options' files cannot be used, every call fails with the reason.
  Channel(std::string address, const ClientOptions& options);

  const std::string& address() const { return address_; }
  const ClientOptions& options() const { return options_; }
  bool is_loopback() const;
  bool is_connected() const;
  bool has_ever_answered() const { return has_answered_; }

  // For a call that starts now.
  Deadline NewDeadline() const;

  // `method` is a name from service.proto, such as "Execute", or else a whole path.
  StatusOr<wire::Bytes> Exchange(std::string_view method, const wire::Bytes& request,
                                 Deadline deadline) const;

  template <typename Response, typename Request>
  StatusOr<wire::Parcel<Response>> Call(std::string_view method, const wire::Parcel<Request>& request,
                                        Deadline deadline) const {
    BITLATHE_ASSIGN(const wire::Bytes reply, Exchange(method, wire::Encode(request), deadline));
    wire::Parcel<Response> response;
    BITLATHE_TRY(wire::Decode(reply, &response));
    return response;
  }

  // For any method that streams, in either direction. The channel must outlive the call.
  std::unique_ptr<StreamingCall> Open(std::string_view method, Deadline deadline) const;

  // Sleeps, and reconnects meanwhile, which gRPC does only while a thread waits on it.
  void Pause(Deadline until) const;

  // Reads the token's file again. Returns whether it has one.
  bool ReloadToken() const;

 private:
  class GrpcStreamingCall;

  Status SetUp();
  Status LoadToken() const;
  void Configure(grpc::ClientContext& context, Deadline deadline) const;
  Status Explained(const grpc::Status& status, const grpc::ClientContext& context) const;

  const std::string address_;
  const ClientOptions& options_;
  const std::string owner_;
  const bool has_tls_;
  Status setup_;
  std::shared_ptr<grpc::Channel> channel_;  // Null unless `setup_` is OK.
  mutable std::atomic<bool> has_answered_ = false;
  mutable std::mutex token_mutex_;
  mutable std::string authorization_;
};

}  // namespace bitlathe::client
