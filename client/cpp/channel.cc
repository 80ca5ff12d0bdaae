#include "client/cpp/channel.h"

#include <absl/strings/escaping.h>
#include <grpcpp/channel.h>
#include <grpcpp/client_context.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/impl/rpc_method.h>
#include <grpcpp/support/sync_stream.h>

#include <utility>

#include "proto/wire/grpc_types.h"
#include "proto/wire/messages.h"

// These are the calls that a generated stub makes, with ByteBuffer in place of the message types.

namespace bitlathe::client {
namespace {

using grpc::ByteBuffer;
using grpc::internal::RpcMethod;

std::string PathOf(std::string_view method) { return fmt::format("/{}/{}", wire::kServiceName, method); }

}  // namespace

class Channel::GrpcStreamingCall : public StreamingCall {
 public:
  GrpcStreamingCall(const Channel& channel, std::string_view method)
      : channel_(channel), path_(PathOf(method)) {
    channel.Configure(context_);
    call_.reset(grpc::internal::ClientReaderWriterFactory<ByteBuffer, ByteBuffer>::Create(
        channel.channel_.get(), RpcMethod(path_.c_str(), RpcMethod::BIDI_STREAMING), &context_));
  }

  ~GrpcStreamingCall() override {
    if (status_) return;
    context_.TryCancel();
    Drain().IgnoreError();
  }

  bool ReadBytes(wire::Bytes* bytes) override {
    ByteBuffer buffer;
    if (status_ || !call_->Read(&buffer)) return false;
    *bytes = wire::ToBytes(buffer);
    return true;
  }

  bool WriteBytes(const wire::Bytes& bytes) override { return call_->Write(wire::ToByteBuffer(bytes)); }
  void FinishWriting() override { call_->WritesDone(); }
  Status Finish() override { return status_ ? *status_ : Drain(); }
  void Cancel() override { context_.TryCancel(); }

 private:
  Status Drain() {
    for (ByteBuffer unread; call_->Read(&unread);) unread.Clear();
    return status_.emplace(channel_.Explained(wire::FromGrpc(call_->Finish())));
  }

  const Channel& channel_;
  std::string path_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::ClientReaderWriter<ByteBuffer, ByteBuffer>> call_;
  std::optional<Status> status_;
};

Channel::Channel(std::string address, const std::string& owner,
                 std::optional<std::chrono::milliseconds> timeout)
    : address_(std::move(address)), owner_(absl::CEscape(owner)), timeout_(timeout) {
  wire::KeepGrpcRunning();
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // By default a client can stay away from a restarted server for two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, 2000);
  arguments.SetInt(GRPC_ARG_USE_LOCAL_SUBCHANNEL_POOL, 1);
  if (is_loopback()) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  channel_ = grpc::CreateCustomChannel(address_, grpc::InsecureChannelCredentials(), arguments);
}

bool Channel::is_loopback() const {
  return address_.starts_with("127.0.0.1:") || address_.starts_with("localhost:") ||
         address_.starts_with("[::1]:");
}

std::unique_ptr<StreamingCall> Channel::Open(std::string_view method) const {
  return std::make_unique<GrpcStreamingCall>(*this, method);
}

StatusOr<wire::Bytes> Channel::Exchange(std::string_view method, const wire::Bytes& request) const {
  if (request.size() > INT32_MAX) return InvalidArgument("the request is past protobuf's limit of 2 GiB");
  const std::string path = PathOf(method);
  grpc::ClientContext context;
  Configure(context);
  ByteBuffer reply;
  const grpc::Status status =
      grpc::internal::BlockingUnaryCall(channel_.get(), RpcMethod(path.c_str(), RpcMethod::NORMAL_RPC),
                                        &context, wire::ToByteBuffer(request), &reply);
  if (!status.ok()) return Explained(wire::FromGrpc(status));
  return wire::ToBytes(reply);
}

void Channel::Configure(grpc::ClientContext& context) const {
  context.AddMetadata(wire::kOwnerKey, owner_);
  if (timeout_) context.set_deadline(std::chrono::system_clock::now() + *timeout_);
}

Status Channel::Explained(const Status& status) const {
  return absl::IsUnavailable(status) ? wire::WithContext(status, "cannot reach a server at " + address_)
                                     : status;
}

}  // namespace bitlathe::client
