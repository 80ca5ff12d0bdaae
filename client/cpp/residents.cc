// The Client's calls on resident tensors.
#include <algorithm>
#include <utility>

#include "client/cpp/client.h"
#include "client/cpp/marshal.h"
#include "client/cpp/retry.h"

namespace bitlathe::client {
namespace {

StatusOr<Resident> FromMessage(const v1::ResidentTensor& message) {
  BITLATHE_ASSIGN(const TensorType type, wire::TypeOf(message));
  return Resident(message.id(), type);
}

StatusOr<Resident> Upload(const Connection& connection, const Tensor& packed, Lifetime lifetime,
                          Deadline deadline) {
  wire::Parcel<v1::PutTensorRequest> header;
  wire::SetType(packed.type(), header.message.mutable_tensor());
  header.message.set_lifetime_seconds(lifetime.count());

  const std::unique_ptr<StreamingCall> call = connection.channel.Open("PutTensor", deadline);
  // A write fails when the server has refused, and then Finish gives the reason.
  if (call->Write(header).ok()) {
    const wire::ChunkObserver observer = ObserveProgress(connection, true, packed.type().byte_size());
    call->WriteChunks<v1::PutTensorRequest>(packed, 0, observer).IgnoreError();
  }
  call->FinishWriting();
  wire::Parcel<v1::ResidentTensor> reply;
  const Status read = call->Read(&reply);
  BITLATHE_TRY(call->Finish());
  BITLATHE_TRY(read);
  return FromMessage(reply.message);
}

StatusOr<Tensor> Download(const Connection& connection, const Resident& resident, const Tensor& tensor,
                          Deadline deadline) {
  wire::Parcel<v1::GetTensorRequest> request;
  request.message.set_id(resident.id());
  SetLayout(resident, request.message.mutable_layout());

  const std::unique_ptr<StreamingCall> call = connection.channel.Open("GetTensor", deadline);
  Status status = call->Write(request);
  call->FinishWriting();
  wire::Parcel<v1::GetTensorResponse> header;
  if (status.ok()) status = call->Read(&header);
  if (status.ok()) {
    status = call->ReadChunks<v1::GetTensorResponse>(
        tensor, header.payloads.Get(header.message.tensor().data()),
        ObserveProgress(connection, false, tensor.type().byte_size()));
  }
  BITLATHE_TRY(call->Finish());
  BITLATHE_TRY(status);
  return tensor;
}

}  // namespace

// An attempt whose answer is lost may leave a tensor that nobody knows of, until it expires.
StatusOr<Resident> Client::Put(const Tensor& tensor, Lifetime lifetime) const {
  BITLATHE_ASSIGN(const Tensor packed, Packed(*connection_, tensor));
  Attempts attempts(connection_->channel);
  return attempts.Run([&] { return Upload(*connection_, packed, lifetime, attempts.deadline()); });
}

StatusOr<Tensor> Client::Get(const Resident& resident) const {
  BITLATHE_TRY(Validate(resident.type()));
  BITLATHE_ASSIGN(const Tensor tensor, connection_->pool.Allocate(resident.type()));
  Attempts attempts(connection_->channel);
  return attempts.Run([&] { return Download(*connection_, resident, tensor, attempts.deadline()); });
}

StatusOr<Resident> Client::Find(const std::string& id) const {
  wire::Parcel<v1::DescribeTensorRequest> request;
  request.message.set_id(id);
  BITLATHE_ASSIGN(const auto reply,
                  CallWithRetries<v1::ResidentTensor>(connection_->channel, "DescribeTensor", request));
  return FromMessage(reply.message);
}

StatusOr<std::vector<Resident>> Client::List() const {
  std::vector<Resident> residents;
  wire::Parcel<v1::ListTensorsRequest> request;
  while (true) {
    BITLATHE_ASSIGN(const auto page,
                    CallWithRetries<v1::ListTensorsResponse>(connection_->channel, "ListTensors", request));
    for (const v1::ResidentTensor& message : page.message.tensors()) {
      BITLATHE_ASSIGN(Resident resident, FromMessage(message));
      residents.push_back(std::move(resident));
    }
    if (page.message.next_page_token().empty()) return residents;
    request.message.set_page_token(page.message.next_page_token());
  }
}

Status Client::Drop(const std::string& id) const {
  wire::Parcel<v1::DropTensorRequest> request;
  request.message.set_id(id);
  return CallWithRetries<v1::DropTensorResponse>(connection_->channel, "DropTensor", request).status();
}

}  // namespace bitlathe::client
