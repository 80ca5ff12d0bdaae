// The Client's calls on resident tensors.
#include <algorithm>
#include <utility>

#include "client/cpp/client.h"
#include "client/cpp/marshal.h"

namespace bitlathe::client {
namespace {

StatusOr<Resident> FromMessage(const v1::ResidentTensor& message) {
  BITLATHE_ASSIGN(const TensorType type, wire::TypeOf(message));
  return Resident(message.id(), type);
}

}  // namespace

StatusOr<Resident> Client::Put(const Tensor& tensor, Lifetime lifetime) const {
  BITLATHE_ASSIGN(const Tensor packed, Packed(*connection_, tensor));
  wire::Parcel<v1::PutTensorRequest> header;
  wire::SetType(packed.type(), header.message.mutable_tensor());
  header.message.set_lifetime_seconds(lifetime.count());

  const std::unique_ptr<StreamingCall> call = connection_->channel.Open("PutTensor");
  // A write fails when the server has refused, and then Finish gives the reason.
  if (call->Write(header).ok()) {
    const wire::ChunkObserver observer = ObserveProgress(*connection_, true, packed.type().byte_size());
    call->WriteChunks<v1::PutTensorRequest>(packed, 0, observer).IgnoreError();
  }
  call->FinishWriting();
  wire::Parcel<v1::ResidentTensor> reply;
  const Status read = call->Read(&reply);
  BITLATHE_TRY(call->Finish());
  BITLATHE_TRY(read);
  return FromMessage(reply.message);
}

StatusOr<Tensor> Client::Get(const Resident& resident) const {
  wire::Parcel<v1::GetTensorRequest> request;
  request.message.set_id(resident.id());
  SetLayout(resident, request.message.mutable_layout());
  BITLATHE_TRY(Validate(resident.type()));
  BITLATHE_ASSIGN(Tensor tensor, connection_->pool.Allocate(resident.type()));

  const std::unique_ptr<StreamingCall> call = connection_->channel.Open("GetTensor");
  Status status = call->Write(request);
  call->FinishWriting();
  wire::Parcel<v1::GetTensorResponse> header;
  if (status.ok()) status = call->Read(&header);
  if (status.ok()) {
    status = call->ReadChunks<v1::GetTensorResponse>(
        tensor, header.payloads.Get(header.message.tensor().data()),
        ObserveProgress(*connection_, false, tensor.type().byte_size()));
  }
  BITLATHE_TRY(call->Finish());
  BITLATHE_TRY(status);
  return tensor;
}

StatusOr<Resident> Client::Find(const std::string& id) const {
  wire::Parcel<v1::DescribeTensorRequest> request;
  request.message.set_id(id);
  BITLATHE_ASSIGN(const auto reply, connection_->channel.Call<v1::ResidentTensor>("DescribeTensor", request));
  return FromMessage(reply.message);
}

StatusOr<std::vector<Resident>> Client::List() const {
  std::vector<Resident> residents;
  wire::Parcel<v1::ListTensorsRequest> request;
  while (true) {
    BITLATHE_ASSIGN(const auto page,
                    connection_->channel.Call<v1::ListTensorsResponse>("ListTensors", request));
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
  return connection_->channel.Call<v1::DropTensorResponse>("DropTensor", request).status();
}

}  // namespace bitlathe::client
