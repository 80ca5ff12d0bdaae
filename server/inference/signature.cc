#include "server/inference/signature.h"

#include <algorithm>
#include <set>
#include <utility>

#include "proto/wire/messages.h"

namespace bitlathe::inference {
namespace {

template <typename Message>
using Repeated = google::protobuf::RepeatedPtrField<Message>;

bool Fits(const Shape& shape, const Shape& pattern) {
  return std::ranges::equal(shape, pattern, [](int64_t extent, int64_t wanted) {
    return wanted == kOpenExtent || extent == wanted;
  });
}

// "UINT8[-1, 4]"
std::string Describe(const std::optional<DType>& dtype, const std::optional<Shape>& shape) {
  return (dtype ? DatatypeOf(*dtype).name : "") + (shape ? ToString(*shape) : "");
}

// `type` must fit `dtype` and `from`. The extents that `from` leaves open fill those of `to`, in order.
StatusOr<TensorType> Convert(const TensorType& type, const std::optional<DType>& dtype,
                             const std::optional<Shape>& from, const std::optional<Shape>& to) {
  if ((dtype && type.dtype != *dtype) || (from && !Fits(type.shape, *from))) {
    return InvalidArgument("it is {}, but the model declares {}", Describe(type.dtype, type.shape),
                           Describe(dtype, from));
  }
  if (!from || !to) return type;
  TensorType result{type.dtype, *to};
  int axis = 0;
  for (int64_t& extent : result.shape) {
    if (extent != kOpenExtent) continue;
    while ((*from)[axis] != kOpenExtent) ++axis;
    extent = type.shape[axis++];
  }
  BITLATHE_TRY(Validate(result));
  return result;
}

int64_t ClosedElementCount(Shape shape) {
  std::ranges::replace(shape, kOpenExtent, 1);
  return ElementCount(shape);
}

StatusOr<Shape> ReadShape(const google::protobuf::RepeatedField<int64_t>& dims, bool is_batched) {
  Shape shape(dims.begin(), dims.end());
  if (is_batched) shape.insert(shape.begin(), kOpenExtent);
  TensorType least{DType::kUint8, shape};
  std::ranges::replace(least.shape, kOpenExtent, 1);
  BITLATHE_TRY(Validate(least));
  return shape;
}

// From a ModelInput or a ModelOutput.
template <typename Message>
StatusOr<Port> ReadPort(const Message& message, bool is_batched) {
  Port port{message.name(), FindDType(message.data_type())};
  if (!port.dtype)
    return InvalidArgument("`data_type` must be a number type or TYPE_BOOL, such as TYPE_UINT8");
  BITLATHE_ASSIGN(port.shape, ReadShape(message.dims(), is_batched));
  if (!message.has_reshape()) return port;
  BITLATHE_ASSIGN(port.program_shape, ReadShape(message.reshape().shape(), is_batched));
  if (std::ranges::count(*port.shape, kOpenExtent) != std::ranges::count(*port.program_shape, kOpenExtent) ||
      ClosedElementCount(*port.shape) != ClosedElementCount(*port.program_shape)) {
    return InvalidArgument("cannot reshape {} to {}", ToString(*port.shape), ToString(*port.program_shape));
  }
  return port;
}

// Whether some tensor fits both the config's port and the program's own.
Status CheckAgreement(const Port& configured, const Port& own) {
  const Shape& shape = configured.program_shape ? *configured.program_shape : *configured.shape;
  const auto overlap = [](int64_t a, int64_t b) { return a == b || a == kOpenExtent || b == kOpenExtent; };
  if ((!own.dtype || own.dtype == configured.dtype) &&
      (!own.shape || std::ranges::equal(shape, *own.shape, overlap))) {
    return OkStatus();
  }
  return InvalidArgument("it is {}, but the model's file declares {}", Describe(configured.dtype, shape),
                         Describe(own.dtype, own.shape));
}

// `own` is the program's ports. A name that is not among them is refused unless `may_be_unlisted` allows it.
template <typename Message, typename Predicate>
StatusOr<std::vector<Port>> ReadPorts(const Repeated<Message>& messages, const char* kind, bool is_batched,
                                      const std::vector<Port>& own, const Predicate& may_be_unlisted) {
  std::vector<Port> ports;
  std::set<std::string> names;
  const auto read = [&](const Message& message) -> Status {
    if (!names.insert(message.name()).second) return InvalidArgument("it is declared twice");
    BITLATHE_ASSIGN(Port port, ReadPort(message, is_batched));
    if (const Port* same = FindPort(own, port.name)) {
      BITLATHE_TRY(CheckAgreement(port, *same));
    } else if (!may_be_unlisted(message)) {
      return InvalidArgument("the model's {}s are {}", kind, ListNames(own));
    }
    ports.push_back(std::move(port));
    return OkStatus();
  };
  for (const Message& message : messages) {
    BITLATHE_TRY(wire::WithContext(read(message), fmt::format("the config's {} '{}'", kind, message.name())));
  }
  return ports;
}

// Program text has no types of its own, but inputs of fixed types decide its outputs'. There are none
// if that takes an input's values too, or if the program refuses these types, as a request will be told.
std::vector<Port> DeriveOutputs(const Program& program, const std::vector<Port>& inputs) {
  std::vector<Argument> arguments;
  for (const Port& port : inputs) {
    if (!port.dtype || !port.shape) return {};
    const TensorType type{*port.dtype, port.program_shape.value_or(*port.shape)};
    if (!Validate(type).ok()) return {};
    arguments.push_back({port.name, Tensor(type, nullptr, nullptr)});
  }
  const StatusOr<Specialization> specialized = program.Specialize(arguments);
  if (!specialized.ok()) return {};
  std::vector<Port> outputs;
  for (const Graph::Port& output : specialized->graph.outputs()) {
    const TensorType& type = specialized->graph[output.node].type;
    outputs.push_back({output.name, type.dtype, type.shape});
  }
  return outputs;
}

Status ApplyInputs(const pb::ModelConfig& config, const Program& program, Signature& signature) {
  const auto may_have_default = [&](const pb::ModelInput& input) {
    return signature.takes_unlisted_inputs && input.optional();
  };
  BITLATHE_ASSIGN(
      const std::vector<Port> configured,
      ReadPorts(config.input(), "input", config.max_batch_size() > 0, signature.inputs, may_have_default));
  std::vector<Port> optional;
  for (const Port& port : configured) {
    const auto own = std::ranges::find(signature.inputs, port.name, &Port::name);
    (own == signature.inputs.end() ? optional.emplace_back() : *own) = port;
  }
  if (signature.outputs.empty() && optional.empty())
    signature.outputs = DeriveOutputs(program, signature.inputs);
  signature.inputs.insert(signature.inputs.end(), optional.begin(), optional.end());
  signature.takes_unlisted_inputs = false;
  return OkStatus();
}

Status CheckBatchAxes(const std::vector<Port>& ports) {
  for (const Port& port : ports) {
    if (!port.shape || (!port.shape->empty() && port.shape->front() == kOpenExtent)) continue;
    return InvalidArgument("`max_batch_size` needs an open first axis, but '{}' is {}", port.name,
                           Describe(port.dtype, port.shape));
  }
  return OkStatus();
}

template <typename Message>
void Declare(const std::vector<Port>& ports, bool is_batched, Repeated<Message>& messages) {
  std::set<std::string> declared;
  for (const Message& message : messages) declared.insert(message.name());
  for (const Port& port : ports) {
    if (!port.dtype || !port.shape || declared.contains(port.name)) continue;
    Message& message = *messages.Add();
    message.set_name(port.name);
    message.set_data_type(DatatypeOf(*port.dtype).in_config);
    message.mutable_dims()->Add(port.shape->begin() + (is_batched ? 1 : 0), port.shape->end());
  }
}

}  // namespace

StatusOr<TensorType> Port::ToProgram(const TensorType& type) const {
  return Convert(type, dtype, shape, program_shape);
}

StatusOr<TensorType> Port::ToClient(const TensorType& type) const {
  return Convert(type, dtype, program_shape ? program_shape : shape, shape);
}

const Port* FindPort(const std::vector<Port>& ports, const std::string& name) {
  const auto found = std::ranges::find(ports, name, &Port::name);
  return found == ports.end() ? nullptr : &*found;
}

std::string ListNames(const std::vector<Port>& ports) {
  std::string names;
  for (const Port& port : ports) names += fmt::format("{}'{}'", names.empty() ? "" : ", ", port.name);
  return names.empty() ? "none" : names;
}

StatusOr<Signature> ApplyConfig(Signature signature, const pb::ModelConfig& config, const Program& program) {
  if (config.max_batch_size() < 0) return InvalidArgument("`max_batch_size` is negative");
  const bool is_batched = config.max_batch_size() > 0;
  signature.max_batch_size = config.max_batch_size();

  if (!config.input().empty()) BITLATHE_TRY(ApplyInputs(config, program, signature));
  if (!config.output().empty()) {
    const auto are_unknown = [&](const pb::ModelOutput& /*output*/) { return signature.outputs.empty(); };
    BITLATHE_ASSIGN(signature.outputs,
                    ReadPorts(config.output(), "output", is_batched, signature.outputs, are_unknown));
  }
  if (is_batched) {
    BITLATHE_TRY(CheckBatchAxes(signature.inputs));
    BITLATHE_TRY(CheckBatchAxes(signature.outputs));
  }
  return signature;
}

void CompleteConfig(const Signature& signature, pb::ModelConfig& config) {
  Declare(signature.inputs, signature.max_batch_size > 0, *config.mutable_input());
  Declare(signature.outputs, signature.max_batch_size > 0, *config.mutable_output());
}

}  // namespace bitlathe::inference
