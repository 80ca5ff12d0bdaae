#include <algorithm>
#include <utility>

#include "server/handlers/binding.h"
#include "server/handlers/handlers.h"

namespace bitlathe::server {
namespace {

constexpr int kMaxPageSize = 1000;

void Describe(const Resident& resident, v1::ResidentTensor* message) {
  message->set_id(resident.id);
  wire::SetType(resident.tensor.type(), message);
  message->set_lifetime_seconds(resident.lifetime_seconds);
}

template <typename Message>
Status ReadFirst(wire::MessageStream& stream, Parcel<Message>* parcel) {
  const Status status = stream.Read(parcel);
  if (absl::IsAborted(status)) return InvalidArgument("the call had no request");
  return status.ok() ? CheckFieldsAreKnown(parcel->message) : status;
}

StatusOr<Tensor> PackedView(Resources& resources, const Tensor& whole, const v1::Layout& layout) {
  BITLATHE_ASSIGN(Tensor view, ApplyLayout(whole, layout));
  if (view.IsRowMajor()) return view;
  // A broadcast can be far larger than what it is a view of.
  if (view.type().byte_size() > resources.engine.options().max_output_bytes) {
    return absl::ResourceExhaustedError(fmt::format("{} is past the limit of {} bytes (--max-output-bytes)",
                                                    ToString(view.type()),
                                                    resources.engine.options().max_output_bytes));
  }
  const int64_t bytes = BufferPool::BytesTakenBy(view.type().byte_size());
  BITLATHE_ASSIGN(const Gate::Pass pass, resources.engine.admission().AdmitResults(bytes, nullptr));
  BITLATHE_ASSIGN(const Tensor packed, resources.engine.core().pool().Allocate(view.type()));
  view.CopyTo(packed);
  return Holding(packed, pass);
}

}  // namespace

Status PutTensor(const Caller& caller, wire::MessageStream& stream) {
  Parcel<v1::PutTensorRequest> first;
  BITLATHE_TRY(ReadFirst(stream, &first));
  BITLATHE_ASSIGN(const TensorType type, wire::RequestedType(first.message.tensor()));
  BITLATHE_ASSIGN(const std::shared_ptr<Resident> resident,
                  caller.resources.residents.Allocate(type, caller.owner, first.message.lifetime_seconds()));
  wire::Bytes data = first.payloads.Get(first.message.tensor().data());
  data.Append(first.payloads.Get(first.message.chunk()));
  BITLATHE_TRY(stream.ReadChunks<v1::PutTensorRequest>(resident->tensor, std::move(data)));
  if (wire::Bytes more; stream.ReadBytes(&more)) {
    return InvalidArgument("more data came than the {} bytes expected", type.byte_size());
  }

  caller.resources.residents.Publish(resident);
  Parcel<v1::ResidentTensor> response;
  Describe(*resident, &response.message);
  Status status = stream.Write(response);
  // The caller has gone without learning the id.
  if (!status.ok()) caller.resources.residents.Drop(resident->id).IgnoreError();
  return status;
}

Status GetTensor(const Caller& caller, wire::MessageStream& stream) {
  Parcel<v1::GetTensorRequest> request;
  BITLATHE_TRY(ReadFirst(stream, &request));
  BITLATHE_ASSIGN(const std::shared_ptr<Resident> resident,
                  caller.resources.residents.Find(request.message.id()));
  const ContentsLock::Held lock = resident->contents.Read();
  Tensor tensor = resident->tensor;
  if (request.message.has_layout()) {
    BITLATHE_ASSIGN(tensor, PackedView(caller.resources, tensor, request.message.layout()));
  }
  Parcel<v1::GetTensorResponse> first;
  wire::SetType(tensor.type(), first.message.mutable_tensor());
  const int64_t size = std::min(tensor.type().byte_size(), wire::kChunkBytes);
  first.message.mutable_tensor()->set_data(
      first.payloads.Add(wire::Lend(tensor.data(), size, tensor.owner())));
  BITLATHE_TRY(stream.Write(first));
  return stream.WriteChunks<v1::GetTensorResponse>(tensor, size);
}

Status DescribeTensor(const Caller& caller, const Parcel<v1::DescribeTensorRequest>& request,
                      Parcel<v1::ResidentTensor>& response) {
  BITLATHE_TRY(CheckFieldsAreKnown(request.message));
  BITLATHE_ASSIGN(const std::shared_ptr<Resident> resident,
                  caller.resources.residents.Find(request.message.id()));
  Describe(*resident, &response.message);
  return OkStatus();
}

Status ListTensors(const Caller& caller, const Parcel<v1::ListTensorsRequest>& request,
                   Parcel<v1::ListTensorsResponse>& response) {
  BITLATHE_TRY(CheckFieldsAreKnown(request.message));
  const int asked = request.message.page_size();
  if (asked < 0) return InvalidArgument("`page_size` is negative");
  const int count = asked == 0 ? kMaxPageSize : std::min(asked, kMaxPageSize);
  auto page = caller.resources.residents.List(caller.owner, request.message.page_token(), count + 1);
  if (std::ssize(page) > count) {
    page.pop_back();
    response.message.set_next_page_token(page.back()->id);
  }
  for (const std::shared_ptr<Resident>& resident : page) Describe(*resident, response.message.add_tensors());
  return OkStatus();
}

Status DropTensor(const Caller& caller, const Parcel<v1::DropTensorRequest>& request,
                  Parcel<v1::DropTensorResponse>& /*response*/) {
  BITLATHE_TRY(CheckFieldsAreKnown(request.message));
  return caller.resources.residents.Drop(request.message.id());
}

}  // namespace bitlathe::server
