#include "server/handlers/binding.h"

#include <algorithm>
#include <utility>

#include "compiler/base/footprint.h"

namespace bitlathe::server {
namespace {

Dims StridesOf(const v1::Layout& layout) { return {layout.strides().begin(), layout.strides().end()}; }

StatusOr<Tensor> TypeAlone(const v1::Layout& layout) {
  BITLATHE_ASSIGN(TensorType type, wire::RequestedType(layout));
  BITLATHE_ASSIGN(Dims strides, CheckedStrides(type, StridesOf(layout)));
  return Tensor(std::move(type), std::move(strides), nullptr, nullptr);
}

Status SetWindow(const v1::Window& message, Argument& argument) {
  BITLATHE_TRY(CheckFieldsAreKnown(message));
  const Shape& shape = argument.value.shape();
  Argument::Window window{Shape(message.shape().begin(), message.shape().end())};
  BITLATHE_TRY(Validate({argument.value.dtype(), window.whole}));
  if (window.whole.size() != shape.size() || message.starts_size() != shape.size() ||
      message.steps_size() != shape.size() || !std::ranges::equal(message.counts(), shape)) {
    return InvalidArgument(
        "each list of `window` needs a number for each axis, and its `counts` are the tensor's shape");
  }
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const int64_t start = message.starts(axis);
    const int64_t step = message.steps(axis);
    if (start < 0 || step < 1 || shape[axis] < 1 ||
        start + __int128{step} * (shape[axis] - 1) >= window.whole[axis])
      return InvalidArgument("along axis {}, `window` is empty or reaches outside its `shape`", axis);
    window.part.starts.push_back(start);
    window.part.axes.push_back({axis, shape[axis] == 1 ? 1 : step, shape[axis]});
  }
  argument.window = std::move(window);
  return OkStatus();
}

}  // namespace

StatusOr<Tensor> ApplyLayout(const Tensor& whole, const v1::Layout& layout) {
  BITLATHE_ASSIGN(TensorType type, wire::RequestedType(layout));
  return ViewOfBytes(BytesOf(whole), std::move(type), StridesOf(layout), layout.offset());
}

void Binding::Lock() {
  // Every call locks in the same order, so none deadlock. A tensor's writing use sorts first, and stays.
  std::ranges::sort(uses_, {}, [](const Use& use) { return std::pair(use.resident.get(), !use.writes); });
  const auto repeats = std::ranges::unique(uses_, {}, &Use::resident);
  uses_.erase(repeats.begin(), repeats.end());
  for (const auto& [resident, writes] : uses_) {
    locks_.push_back(writes ? resident->contents.Write() : resident->contents.Read());
  }
}

template <typename Message>
StatusOr<Tensor> Binding::BindReference(const Message& message, bool writes) {
  if (message.has_region_id()) {
    if (!message.has_layout()) return InvalidArgument("a region needs a `layout`");
    BITLATHE_ASSIGN(const Tensor region, resources_.regions.Find(message.region_id()));
    return ApplyLayout(region, message.layout());
  }
  BITLATHE_ASSIGN(const std::shared_ptr<Resident> resident, resources_.residents.Find(message.resident_id()));
  uses_.push_back({resident, writes});
  return message.has_layout() ? ApplyLayout(resident->tensor, message.layout()) : resident->tensor;
}

StatusOr<Tensor> Binding::CopyInline(const v1::Tensor& message) {
  BITLATHE_ASSIGN(const TensorType type, wire::RequestedType(message));
  const wire::Bytes& data = payloads_.Get(message.data());
  if (data.size() != type.byte_size()) {
    return InvalidArgument("{} takes {} bytes, but `data` has {}", ToString(type), type.byte_size(),
                           data.size());
  }
  // The one copy: gRPC delivers a message in pieces.
  BITLATHE_ASSIGN(Tensor tensor, resources_.engine.core().pool().Allocate(type));
  data.CopyTo(tensor.data());
  return tensor;
}

StatusOr<Tensor> Binding::ReadChunked(int64_t size) {
  if (stream_ == nullptr) return InvalidArgument("only ExecuteStream takes chunks");
  if (size < 0) return InvalidArgument("`chunked_bytes` is negative");
  BITLATHE_ASSIGN(Tensor bytes, resources_.engine.core().pool().Allocate({DType::kUint8, {size}}));
  BITLATHE_TRY(stream_->ReadChunks<v1::ExecuteStreamRequest>(bytes));
  return bytes;
}

StatusOr<Tensor> Binding::BindInput(const v1::Input& input) {
  BITLATHE_TRY(CheckFieldsAreKnown(input));
  if (input.has_resident_id() || input.has_region_id()) return BindReference(input, false);
  if (input.has_tensor()) {
    BITLATHE_ASSIGN(Tensor tensor, CopyInline(input.tensor()));
    return input.has_layout() ? ApplyLayout(tensor, input.layout()) : tensor;
  }
  if (!input.has_layout()) return InvalidArgument("set its `tensor`, its `resident_id`, or a `layout`");
  if (!input.has_chunked_bytes()) return TypeAlone(input.layout());
  BITLATHE_ASSIGN(const Tensor bytes, ReadChunked(input.chunked_bytes()));
  return ApplyLayout(bytes, input.layout());
}

StatusOr<Invocation> Binding::BindInputs(std::shared_ptr<const RegisteredProgram> program,
                                         const Repeated<v1::Input>& inputs, const v1::Options& options,
                                         CallReport& report) {
  absl::InlinedVector<int64_t, 4> carried;
  for (const v1::Input& input : inputs) {
    carried.push_back(std::ssize(payloads_.Get(input.tensor().data())) +
                      std::clamp<int64_t>(input.chunked_bytes(), 0, kMaxTensorBytes));
  }
  BITLATHE_ASSIGN(inputs_pass_, caller_.AdmitInputs(carried, &report));
  Invocation invocation{.program = std::move(program), .simplifies = !options.no_optimize()};
  invocation.arguments.reserve(inputs.size());
  for (const v1::Input& input : inputs) {
    StatusOr<Tensor> value = BindInput(input);
    if (!value.ok()) return wire::WithContext(value.status(), fmt::format("input '{}'", input.name()));
    Argument& argument = invocation.arguments.emplace_back(input.name(), *std::move(value),
                                                           input.big_endian(), input.element());
    if (input.has_window()) {
      BITLATHE_TRY(
          wire::WithContext(SetWindow(input.window(), argument), fmt::format("input '{}'", input.name())));
    }
    invocation.arguments_may_change |= input.has_region_id();
  }
  return invocation;
}

StatusOr<Tensor> Binding::BindDestination(const v1::Destination& destination) {
  BITLATHE_TRY(CheckFieldsAreKnown(destination));
  BITLATHE_TRY(CheckFieldsAreKnown(destination.keep()));
  if (destination.has_resident_id() || destination.has_region_id()) return BindReference(destination, true);
  if (destination.has_layout()) return InvalidArgument("a `layout` needs a `resident_id` or a `region_id`");
  return Tensor();
}

StatusOr<Tensors> Binding::BindDestinations(const Repeated<v1::Destination>& destinations) {
  Tensors bound;
  for (int i = 0; i < destinations.size(); ++i) {
    StatusOr<Tensor> memory = BindDestination(destinations[i]);
    if (!memory.ok()) return wire::WithContext(memory.status(), fmt::format("destination {}", i));
    bound.push_back(*std::move(memory));
  }
  return bound;
}

}  // namespace bitlathe::server
