#include "client/cpp/marshal.h"

#include <memory>
#include <utility>

#include "client/cpp/shared_memory.h"
#include "compiler/base/footprint.h"

namespace bitlathe::client {
namespace {

// More than any input that the front end lets decide a shape.
constexpr int64_t kMaxShapeDecidingBytes = int64_t{64} << 10;

void SetLayout(const TensorType& type, const Dims& strides, int64_t offset, v1::Layout* message) {
  wire::SetType(type, message);
  message->mutable_strides()->Add(strides.begin(), strides.end());
  message->set_offset(offset);
}

// These two fill in an Input or a Destination.
template <typename Message>
void ReferToResident(const Resident& resident, Message* message) {
  message->set_resident_id(resident.id());
  client::SetLayout(resident, message->mutable_layout());
}

template <typename Message>
bool ReferToRegion(const Connection& connection, const Tensor& tensor, Message* message) {
  const std::optional<RegionPlace> place = FindInRegion(connection.channel, tensor);
  if (!place) return false;
  message->set_region_id(place->region_id);
  SetLayout(tensor.type(), tensor.strides(), place->offset, message->mutable_layout());
  return true;
}

bool HasGaps(const Tensor& tensor) {
  const Footprint footprint = FootprintOf(tensor.type(), tensor.strides());
  return footprint.end - footprint.begin > tensor.type().byte_size();
}

// A transposed, flipped or broadcast tensor goes as it lies. One with gaps is packed first.
StatusOr<Tensor> WithoutGaps(Connection& connection, const Tensor& tensor) {
  if (!HasGaps(tensor)) return tensor;
  BITLATHE_ASSIGN(const Tensor memory, connection.pool.Allocate(tensor.type()));
  return PackedInto(memory, tensor);
}

void SetLayoutInOwnBytes(const Tensor& tensor, v1::Input* message) {
  SetLayout(tensor.type(), tensor.strides(), tensor.data() - BytesOf(tensor).data(),
            message->mutable_layout());
}

void PutInline(const Tensor& tensor, v1::Input* message, wire::Payloads* payloads) {
  if (!tensor.IsRowMajor()) SetLayoutInOwnBytes(tensor, message);
  const Tensor carried = tensor.IsRowMajor() ? tensor : BytesOf(tensor);
  wire::SetType(carried.type(), message->mutable_tensor());
  message->mutable_tensor()->set_data(payloads->Add(wire::Lend(carried)));
}

StatusOr<Tensor> PartOf(const Tensor& whole, const v1::Window& window) {
  const int rank = whole.type().rank();
  if (window.starts_size() != rank || window.steps_size() != rank || window.counts_size() != rank)
    return absl::DataLossError("the server asks for a window of another rank");
  View view;
  for (int axis = 0; axis < rank; ++axis) {
    view.starts.push_back(window.starts(axis));
    view.axes.push_back({axis, window.steps(axis), window.counts(axis)});
  }
  if (!view.Fits(whole.shape())) return absl::DataLossError("the server asks for a window outside an input");
  const Layout layout = Layout{whole.shape(), whole.strides()}.Viewed(view);
  return Tensor({whole.dtype(), layout.shape}, layout.strides, whole.data() + layout.offset, whole.owner());
}

Status MarshalInputs(Connection& connection, const Request& request, const Windows& windows, bool use_regions,
                     Outgoing& outgoing) {
  int64_t room = std::min(connection.options.max_inline_bytes, connection.most_inline_input_bytes.load());
  for (const Input& input : request.inputs) {
    v1::Input* message = outgoing.parcel.message.add_inputs();
    message->set_name(input.name);
    message->set_big_endian(input.big_endian);
    message->set_element(input.element);
    if (const auto* resident = std::get_if<Resident>(&input.value)) {
      ReferToResident(*resident, message);
      continue;
    }
    const auto& given = std::get<Tensor>(input.value);
    if (given.data() == nullptr && given.type().element_count() > 0) {
      return InvalidArgument("input '{}' has a type but no data", input.name);
    }
    if (use_regions && ReferToRegion(connection, given, message)) {
      outgoing.uses_regions = true;
      continue;
    }
    const auto window = windows.find(input.name);
    const bool is_cut = window != windows.end() && given.IsRowMajor();
    if (is_cut) *message->mutable_window() = window->second;
    BITLATHE_ASSIGN(const Tensor part, is_cut ? PartOf(given, window->second) : given);
    BITLATHE_ASSIGN(const Tensor tensor, WithoutGaps(connection, part));
    const int64_t size = BytesOf(tensor).type().byte_size();
    if (size <= room) {
      room -= size;
      PutInline(tensor, message, &outgoing.parcel.payloads);
    } else {
      message->set_chunked_bytes(size);
      SetLayoutInOwnBytes(tensor, message);
      outgoing.chunked.push_back(BytesOf(tensor));
    }
  }
  return OkStatus();
}

// Copies an output that came in the reply or in chunks to `destination`, or else to a new tensor.
StatusOr<Tensor> ReceiveData(Connection& connection, const TensorType& type, const Tensor* destination,
                             const wire::Bytes& data, wire::MessageStream* chunks,
                             const wire::ChunkObserver& observer) {
  const bool is_direct = destination != nullptr && destination->IsRowMajor();
  BITLATHE_ASSIGN(Tensor tensor, is_direct ? *destination : connection.pool.Allocate(type));
  if (chunks != nullptr) {
    BITLATHE_TRY(chunks->ReadChunks<v1::ExecuteStreamResponse>(tensor, {}, observer));
  } else if (data.size() == type.byte_size()) {
    data.CopyTo(tensor.data());
  } else {
    return absl::DataLossError(fmt::format("the server sent {} bytes for {}", data.size(), ToString(type)));
  }
  if (destination == nullptr || is_direct) return tensor;
  tensor.CopyTo(*destination);
  return *destination;
}

StatusOr<int64_t> ChunkedBytes(const v1::ExecuteResponse& response) {
  int64_t total = 0;
  for (const v1::Output& output : response.outputs()) {
    if (!output.chunked()) continue;
    BITLATHE_ASSIGN(const TensorType type, wire::TypeOf(output.tensor()));
    total += type.byte_size();
  }
  return total;
}

}  // namespace

void SetLayout(const Resident& resident, v1::Layout* message) {
  SetLayout(resident.type(), resident.layout().strides, resident.layout().offset, message);
}

StatusOr<Tensor> Packed(Connection& connection, const Tensor& tensor) {
  if (tensor.IsRowMajor()) return tensor;
  BITLATHE_ASSIGN(Tensor packed, connection.pool.Allocate(tensor.type()));
  tensor.CopyTo(packed);
  return packed;
}

wire::ChunkObserver ObserveProgress(const Connection& connection, bool sending, int64_t total_bytes) {
  if (!connection.options.on_progress) return nullptr;
  return [&connection, progress = Progress{sending, 0, total_bytes}](int64_t bytes) mutable {
    progress.done_bytes += bytes;
    connection.options.on_progress(progress);
  };
}

StatusOr<Outgoing> Marshal(Connection& connection, const Request& request, bool use_regions,
                           const Windows& windows) {
  Outgoing outgoing;
  v1::ExecuteRequest& message = outgoing.parcel.message;
  *message.mutable_options() = request.options;
  message.set_max_inline_bytes(connection.options.max_inline_bytes);
  BITLATHE_TRY(MarshalInputs(connection, request, windows, use_regions, outgoing));
  for (const Destination& destination : request.destinations) {
    v1::Destination* target = message.add_destinations();
    if (const auto* keep = std::get_if<Keep>(&destination)) {
      target->mutable_keep()->set_lifetime_seconds(keep->lifetime.count());
    } else if (const auto* resident = std::get_if<Resident>(&destination)) {
      ReferToResident(*resident, target);
    } else if (const auto* tensor = std::get_if<Tensor>(&destination)) {
      outgoing.uses_regions |= use_regions && ReferToRegion(connection, *tensor, target);
    }
    outgoing.destination_is_shared.push_back(target->has_region_id());
  }
  return outgoing;
}

Status MarshalTypes(Connection& connection, const Request& request, InputMessages* inputs,
                    wire::Payloads* payloads) {
  for (const Input& input : request.inputs) {
    v1::Input* message = inputs->Add();
    message->set_name(input.name);
    message->set_big_endian(input.big_endian);
    message->set_element(input.element);
    if (const auto* resident = std::get_if<Resident>(&input.value)) {
      ReferToResident(*resident, message);
      continue;
    }
    const auto& given = std::get<Tensor>(input.value);
    if (ReferToRegion(connection, given, message)) continue;
    if (given.data() != nullptr && given.type().byte_size() <= kMaxShapeDecidingBytes) {
      BITLATHE_ASSIGN(const Tensor tensor, WithoutGaps(connection, given));
      PutInline(tensor, message, payloads);
    } else {
      SetLayout(given.type(), HasGaps(given) ? PackedStrides(given) : given.strides(), 0,
                message->mutable_layout());
    }
  }
  return OkStatus();
}

StatusOr<Result> Unmarshal(Connection& connection, const std::vector<Destination>& destinations,
                           const std::vector<bool>& destination_is_shared,
                           const v1::ExecuteResponse& response, const wire::Payloads& payloads,
                           wire::MessageStream* stream) {
  BITLATHE_ASSIGN(const int64_t chunked_bytes, ChunkedBytes(response));
  const wire::ChunkObserver observer = ObserveProgress(connection, false, chunked_bytes);
  Result result{.report = response.report()};
  for (int i = 0; i < response.outputs_size(); ++i) {
    const v1::Output& message = response.outputs(i);
    BITLATHE_ASSIGN(const TensorType type, wire::TypeOf(message.tensor()));
    Output& output = result.outputs.emplace_back(
        Output{message.name(), Tensor(type, nullptr, nullptr), {}, message.element()});
    const Destination* destination = i < std::ssize(destinations) ? &destinations[i] : nullptr;
    const auto* tensor = std::get_if<Tensor>(destination);
    if (!message.resident_id().empty()) {
      output.resident.emplace(message.resident_id(), type);
    } else if (const auto* resident = std::get_if<Resident>(destination)) {
      output.resident = *resident;
    } else if (tensor != nullptr && tensor->type() != type) {
      return InvalidArgument("output '{}' is {}, but its destination is {}", message.name(), ToString(type),
                             ToString(tensor->type()));
    } else if (tensor != nullptr && destination_is_shared[i]) {
      output.tensor = *tensor;
    } else {
      BITLATHE_ASSIGN(output.tensor,
                      ReceiveData(connection, type, tensor, payloads.Get(message.tensor().data()),
                                  message.chunked() ? stream : nullptr, observer));
    }
  }
  return result;
}

}  // namespace bitlathe::client
