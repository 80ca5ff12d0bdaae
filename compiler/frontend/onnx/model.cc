// Reads a ModelProto, and checks all that does not depend on the inputs.
#include "compiler/frontend/onnx/model.h"

#include <algorithm>
#include <bit>
#include <set>
#include <utility>

#include "compiler/base/checkpoint.h"
#include "compiler/frontend/cite.h"
#include "compiler/frontend/onnx/operator.h"
#include "compiler/frontend/onnx/support.h"
#include "proto/parsed_size.h"

namespace bitlathe::frontend::onnx {
namespace {

using AttributeType = pb::AttributeProto::AttributeType;

AttributeType TypeOfKind(std::string_view kind) {
  if (kind == "int" || kind == "type") return pb::AttributeProto::INT;
  if (kind == "ints") return pb::AttributeProto::INTS;
  if (kind == "float") return pb::AttributeProto::FLOAT;
  if (kind == "floats") return pb::AttributeProto::FLOATS;
  if (kind == "string" || kind == "typename") return pb::AttributeProto::STRING;
  if (kind == "tensor") return pb::AttributeProto::TENSOR;
  BITLATHE_CHECK(kind == "sparse");
  return pb::AttributeProto::SPARSE_TENSOR;
}

template <typename T>
Tensor ListTensor(DType dtype, const google::protobuf::RepeatedField<T>& list) {
  Tensor tensor = Tensor::Allocate({dtype, {list.size()}});
  std::ranges::copy(list, reinterpret_cast<T*>(tensor.data()));
  return tensor;
}

OnnxPort ReadPort(const pb::ValueInfoProto& message) {
  const pb::TypeProto::Tensor& type = message.type().tensor_type();
  OnnxPort port{AsText(message.name()), FindElementType(type.elem_type())};
  port.has_four_bits = HasFourBits(type.elem_type());
  if (!type.has_shape()) return port;
  Dims& shape = port.shape.emplace();
  for (const auto& dim : type.shape().dim())
    shape.push_back(dim.has_dim_value() ? std::max<int64_t>(dim.dim_value(), -1) : -1);
  return port;
}

class Reader {
 public:
  Reader(int64_t opset, const ProgramLimits& limits) : opset_(opset), limits_(limits) {}

  StatusOr<Model> Read(const pb::GraphProto& graph) && {
    for (const pb::TensorProto& tensor : graph.initializer())
      BITLATHE_TRY(AddInitializer(tensor, ReadTensor(tensor)));
    for (const pb::SparseTensorProto& tensor : graph.sparse_initializer())
      BITLATHE_TRY(AddInitializer(tensor.values(), ReadSparse(tensor)));
    for (const pb::ValueInfoProto& input : graph.input()) BITLATHE_TRY(AddInput(ReadPort(input)));
    for (const pb::NodeProto& node : graph.node()) BITLATHE_TRY(AddNode(node));
    if (graph.output().empty()) return InvalidArgument("the model has no outputs");
    std::set<std::string> outputs;
    for (const pb::ValueInfoProto& output : graph.output()) {
      const std::string& name = model_.interface.outputs.emplace_back(ReadPort(output)).name;
      if (!defined_.contains(name))
        return InvalidArgument("nothing in the model gives the output '{}'", name);
      if (!outputs.insert(name).second) return InvalidArgument("the output '{}' is listed twice", name);
    }
    return std::move(model_);
  }

 private:
  Status Define(const std::string& name) {
    if (name.empty()) return InvalidArgument("a name must not be empty");
    return defined_.insert(name).second ? OkStatus()
                                        : InvalidArgument("the name '{}' is already taken", name);
  }

  StatusOr<StoredTensor> ReadSparse(const pb::SparseTensorProto& message) {
    BITLATHE_ASSIGN(SparseTensor sparse, ReadSparseTensor(message));
    if (sparse.type.byte_size() > limits_.max_folded_bytes - dense_bytes_) {
      return PastLimit("the model's sparse tensors take more than {} bytes when dense (--max-folded-bytes)",
                       limits_.max_folded_bytes);
    }
    dense_bytes_ += sparse.type.byte_size();
    return sparse;
  }

  Status AddInitializer(const pb::TensorProto& values, const StatusOr<StoredTensor>& tensor) {
    const std::string name = AsText(values.name());
    if (HasFourBits(values.data_type())) four_bit_values_.insert(name);
    BITLATHE_TRY(At(fmt::format("initializer '{}'", name), tensor.ok() ? Define(name) : tensor.status()));
    model_.initializers.emplace(name, *tensor);
    return OkStatus();
  }

  Status AddInput(OnnxPort port) {
    if (model_.initializers.contains(port.name)) {
      model_.optional_inputs.push_back(std::move(port));
      return OkStatus();
    }
    BITLATHE_TRY(At(fmt::format("input '{}'", port.name), Define(port.name)));
    if (port.has_four_bits) four_bit_values_.insert(port.name);
    model_.interface.inputs.push_back(std::move(port));
    return OkStatus();
  }

  Status AddNode(const pb::NodeProto& message) {
    Checkpoint();
    const Operator* op = FindOperator(message.op_type(), opset_);
    BITLATHE_CHECK(op != nullptr);
    const std::string name = message.name().empty() ? "" : fmt::format(" '{}'", AsText(message.name()));
    ModelNode node{op, fmt::format("node {} ({}{})", model_.nodes.size(), op->name, name)};
    BITLATHE_TRY(At(node.place, ReadInputs(message, node)));
    BITLATHE_TRY(At(node.place, ReadAttributes(message, node)));
    BITLATHE_TRY(At(node.place, ReadOutputs(message, node)));
    BITLATHE_TRY(At(node.place, FollowFourBits(message, node)));
    model_.nodes.push_back(std::move(node));
    return OkStatus();
  }

  // Bytes can stand for 4-bit integers as long as nothing wraps.
  Status FollowFourBits(const pb::NodeProto& message, ModelNode& node) {
    constexpr std::string_view kKeepValues =
        " Concat Constant ConstantOfShape Expand Flatten Gather Identity Pad QuantizeLinear Reshape Slice "
        "Split Squeeze "
        "Tile Transpose Unsqueeze ";
    const auto is_narrow = [&](const ModelNode::Input& input) {
      return four_bit_values_.contains(input.value);
    };
    const auto names_type = [](const pb::AttributeProto& attribute) {
      const bool is_type = attribute.name() == "to" || attribute.name() == "output_dtype";
      return HasFourBits(is_type ? ElementTypeCode(attribute) : attribute.t().data_type());
    };
    const std::string_view name = node.op->name;
    const bool only_reads_first =
        name == "DequantizeLinear" || name.starts_with("Cast") || name == "Shape" || name == "Size";
    const auto kept =
        std::span(node.inputs).subspan(only_reads_first ? (name == "CastLike" ? 1 : node.inputs.size()) : 0);
    node.gives_four_bits =
        std::ranges::any_of(kept, is_narrow) || std::ranges::any_of(message.attribute(), names_type);
    if (!node.gives_four_bits) return OkStatus();
    if (kKeepValues.find(fmt::format(" {} ", name)) == std::string_view::npos)
      return InvalidArgument("it cannot give 4-bit types: only QuantizeLinear makes them");
    four_bit_values_.insert(node.outputs.begin(), node.outputs.end());
    return OkStatus();
  }

  Status ReadInputs(const pb::NodeProto& message, ModelNode& node) const {
    std::vector<Formal> formals = ParseFormals(node.op->inputs);
    if (!formals.empty() && formals.back().repeats)
      formals.resize(std::max(message.input_size(), 1), formals.back());
    if (message.input_size() > formals.size()) {
      return InvalidArgument("in opset {} it takes at most {} inputs, not {}", opset_, formals.size(),
                             message.input_size());
    }
    for (int i = 0; i < formals.size(); ++i) {
      std::string name = i < message.input_size() ? AsText(message.input(i)) : "";
      if (name.empty() && formals[i].optional) continue;
      if (name.empty())
        return InvalidArgument("in opset {} it needs the input `{}`", opset_, formals[i].name);
      if (!defined_.contains(name))
        return InvalidArgument("'{}' names no input, no initializer and no earlier node's output", name);
      node.inputs.push_back({formals[i].name, formals[i].kind, std::move(name)});
    }
    return OkStatus();
  }

  Status ReadAttributes(const pb::NodeProto& message, ModelNode& node) {
    for (const Formal& formal : ParseFormals(node.op->attributes)) {
      for (const pb::AttributeProto& given : message.attribute()) {
        if (given.name() != formal.name) continue;
        if (formal.optional && formal.kind == "type" && given.i() == pb::TensorProto::UNDEFINED) continue;
        StatusOr<Attribute> attribute = ReadAttribute(given, formal.kind);
        if (!attribute.ok()) return At(fmt::format("`{}`", formal.name), attribute.status());
        if (!node.attributes.emplace(formal.name, *std::move(attribute)).second)
          return InvalidArgument("`{}` is given twice", formal.name);
      }
      if (!formal.optional && !node.attributes.contains(formal.name))
        return InvalidArgument("in opset {} it needs the attribute `{}`", opset_, formal.name);
    }
    return OkStatus();
  }

  StatusOr<Attribute> ReadAttribute(const pb::AttributeProto& message, std::string_view kind) {
    // The first version of the format had no `type`.
    if (message.has_type() && message.type() != TypeOfKind(kind)) {
      return InvalidArgument("it must be {}, not {}",
                             pb::AttributeProto::AttributeType_Name(TypeOfKind(kind)),
                             pb::AttributeProto::AttributeType_Name(message.type()));
    }
    if (kind == "int") return Tensor::Scalar(DType::kInt64, message.i());
    if (kind == "ints") return ListTensor(DType::kInt64, message.ints());
    if (kind == "float") return Tensor::Scalar(DType::kFloat32, std::bit_cast<uint32_t>(message.f()));
    if (kind == "floats") return ListTensor(DType::kFloat32, message.floats());
    if (kind == "string") return AsText(message.s());
    if (kind == "tensor") return ReadTensor(message.t());
    if (kind == "sparse") return ReadSparse(message.sparse_tensor());
    if (const std::optional<DType> dtype = FindElementType(ElementTypeCode(message))) return *dtype;
    return InvalidArgument("it names no element type");
  }

  Status ReadOutputs(const pb::NodeProto& message, ModelNode& node) {
    if (message.output().empty()) return InvalidArgument("it has no outputs");
    for (const std::string& output : message.output()) {
      if (!node.outputs.emplace_back(AsText(output)).empty()) BITLATHE_TRY(Define(node.outputs.back()));
    }
    return OkStatus();
  }

  int64_t opset_;
  ProgramLimits limits_;
  int64_t dense_bytes_ = 0;
  std::set<std::string> defined_;
  std::set<std::string> four_bit_values_;
  Model model_;
};

Status CheckSize(const pb::GraphProto& graph, int64_t max_nodes) {
  int64_t parts = int64_t{graph.input_size()} + graph.output_size() + graph.initializer_size() +
                  graph.sparse_initializer_size();
  for (const pb::NodeProto& node : graph.node())
    parts += std::max({1, node.input_size(), node.output_size()});
  if (parts <= max_nodes) return OkStatus();
  return PastLimit("the model has more than {} values and uses of them (--max-nodes)", max_nodes);
}

}  // namespace

Tensor Dense(const StoredTensor& stored) {
  if (const auto* dense = std::get_if<Tensor>(&stored)) return *dense;
  const auto& [type, values, positions] = std::get<SparseTensor>(stored);
  Tensor dense = Tensor::Allocate(type);
  std::fill_n(dense.data(), type.byte_size(), std::byte{0});
  for (int64_t i = 0; i < positions.size(); ++i) dense.Set(positions[i], values.At(i));
  return dense;
}

StatusOr<Model> ReadModel(std::string_view bytes, const ProgramLimits& limits) {
  if (bytes.size() > limits.max_bytes) {
    return PastLimit(
        "the model is past the limit of {} bytes (--max-program-bytes): pass large tensors as inputs",
        limits.max_bytes);
  }
  const std::optional<int64_t> overhead =
      ParsingOverhead(bytes, *pb::ModelProto::descriptor(), limits.max_folded_bytes);
  if (overhead > limits.max_folded_bytes) {
    return PastLimit(
        "the model's parts take more than {} bytes when read (--max-folded-bytes): store tensors as raw_data",
        limits.max_folded_bytes);
  }
  pb::ModelProto message;
  if (!overhead || !message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
      !message.has_graph())
    return InvalidArgument("this is not a whole ONNX model in the binary format that onnx.save writes");
  BITLATHE_TRY(CheckSize(message.graph(), limits.max_nodes));
  BITLATHE_TRY(CheckSupport(message));
  BITLATHE_ASSIGN(Model model, Reader(OpsetOf(message), limits).Read(message.graph()));
  model.memory_bytes = std::ssize(bytes) + *overhead;
  return model;
}

}  // namespace bitlathe::frontend::onnx
