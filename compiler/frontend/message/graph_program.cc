// A Graph message as a Program. Its form is checked once; types and shapes, for each specialisation.
#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "bitlathe/v1/graph.pb.h"
#include "compiler/base/checkpoint.h"
#include "compiler/frontend/cite.h"
#include "compiler/frontend/message/call_reader.h"
#include "compiler/frontend/message/node_reader.h"
#include "compiler/frontend/numpy/compound.h"
#include "compiler/frontend/program.h"
#include "proto/convert.h"

namespace bitlathe::frontend {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using Names = std::set<std::string_view>;

// The fields of the operations that have no default. The comments in graph.proto give the others'.
bool IsRequired(const FieldDescriptor& field) {
  constexpr auto kRequired = std::to_array<std::string_view>(
      {"op", "x", "y", "condition", "update", "k", "Arange.stop", "Full.value", "Cast.dtype", "View.dtype",
       "Assign.value", "Take.indices", "TakeAlongAxis.indices"});
  return std::ranges::count(kRequired, field.name()) +
             std::ranges::count(kRequired,
                                fmt::format("{}.{}", field.containing_type()->name(), field.name())) >
         0;
}

Status CheckReference(const std::string& name, const Names& defined) {
  if (defined.contains(name)) return OkStatus();
  return InvalidArgument("'{}' names no input and no earlier node", name);
}

Status CheckOperation(const Message& message, const Names& defined);

Status CheckField(const Message& message, const FieldDescriptor& field, const Names& defined) {
  const auto& reflection = *message.GetReflection();
  if (field.is_repeated()) {
    for (int i = 0; i < reflection.FieldSize(message, &field); ++i) {
      if (field.type() == FieldDescriptor::TYPE_STRING)
        BITLATHE_TRY(CheckReference(reflection.GetRepeatedString(message, &field, i), defined));
      if (field.type() == FieldDescriptor::TYPE_MESSAGE)
        BITLATHE_TRY(CheckOperation(reflection.GetRepeatedMessage(message, &field, i), defined));
    }
    return OkStatus();
  }
  if (!reflection.HasField(message, &field))
    return IsRequired(field) ? InvalidArgument("`{}` is not set", field.name()) : OkStatus();
  if (field.type() == FieldDescriptor::TYPE_STRING)
    return CheckReference(reflection.GetString(message, &field), defined);
  if (field.type() == FieldDescriptor::TYPE_MESSAGE)
    return CheckOperation(reflection.GetMessage(message, &field), defined);
  if (field.type() == FieldDescriptor::TYPE_ENUM &&
      field.enum_type()->FindValueByNumber(reflection.GetEnumValue(message, &field)) == nullptr) {
    return InvalidArgument("`{}` is {}, which this release does not know", field.name(),
                           reflection.GetEnumValue(message, &field));
  }
  return OkStatus();
}

// One walk serves every typed operation, since each string in one is a reference and none contains itself.
Status CheckOperation(const Message& message, const Names& defined) {
  const auto& type = *message.GetDescriptor();
  const auto& reflection = *message.GetReflection();
  BITLATHE_TRY(CheckFieldsAreKnown(message));
  if (type.real_oneof_decl_count() > 0 && !reflection.HasOneof(message, type.oneof_decl(0))) {
    return InvalidArgument("no field of {}'s `{}` is set", type.name(), type.oneof_decl(0)->name());
  }
  if (&type == v1::IndexList::descriptor()) {
    std::vector<const FieldDescriptor*> set;
    reflection.ListFields(message, &set);
    if (set.size() > 1)
      return InvalidArgument("an IndexList has both `{}` and `{}`: set only one", set[0]->name(),
                             set[1]->name());
  }
  for (int i = 0; i < type.field_count(); ++i) BITLATHE_TRY(CheckField(message, *type.field(i), defined));
  return OkStatus();
}

Status Define(const std::string& name, Names& defined) {
  if (name.empty()) return InvalidArgument("a name must not be empty");
  return defined.insert(name).second ? OkStatus() : InvalidArgument("the name '{}' is already taken", name);
}

Status CheckInput(const v1::GraphInput& input, Names& defined) {
  BITLATHE_TRY(CheckFieldsAreKnown(input));
  BITLATHE_TRY(CheckFieldsAreKnown(input.shape()));
  if (input.dtype() != v1::DATA_TYPE_UNSPECIFIED) BITLATHE_TRY(FromMessage(input.dtype()).status());
  if (input.shape().extents_size() > kMaxRank)
    return InvalidArgument("its rank is past the limit of {}", kMaxRank);
  for (int64_t extent : input.shape().extents()) {
    if (extent < -1)
      return InvalidArgument("an extent must be at least 0, or -1 to leave it open, not {}", extent);
  }
  return Define(input.name(), defined);
}

Status CheckNode(const v1::Node& node, Names& defined) {
  Checkpoint();
  if (node.operation_case() == v1::Node::OPERATION_NOT_SET)
    return InvalidArgument("it has no operation that this release knows");
  BITLATHE_TRY(CheckFieldsAreKnown(node));
  const FieldDescriptor& operation = *v1::Node::descriptor()->FindFieldByNumber(node.operation_case());
  const auto check_reference = [&](const std::string& name) { return CheckReference(name, defined); };
  BITLATHE_TRY(node.has_call() ? CheckCall(node.call(), check_reference)
                               : CheckField(node, operation, defined));
  if (node.names().empty()) return InvalidArgument("`names` is empty: give one name for each result");
  for (const std::string& name : node.names()) BITLATHE_TRY(Define(name, defined));
  return OkStatus();
}

Status CheckArgument(const v1::GraphInput& input, const TensorType& type) {
  if (input.dtype() != v1::DATA_TYPE_UNSPECIFIED && input.dtype() != ToMessage(type.dtype)) {
    return InvalidArgument("input '{}' is {}, but the graph declares {}", input.name(), ToString(type),
                           DTypeName(*FromMessage(input.dtype())));
  }
  const Dims pattern(input.shape().extents().begin(), input.shape().extents().end());
  const auto matches = [](int64_t declared, int64_t extent) { return declared == -1 || declared == extent; };
  if (!input.has_shape() || std::ranges::equal(pattern, type.shape, matches)) return OkStatus();
  return InvalidArgument("input '{}' is {}, but the graph declares the shape {}", input.name(),
                         ToString(type), ToString(pattern));
}

const std::string& OutputName(const v1::GraphOutput& output) {
  return output.name().empty() ? output.node() : output.name();
}

// The entries of all the lists in a message, at any depth.
int64_t CountItems(const Message& message) {
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  int64_t items = reflection.GetUnknownFields(message).field_count();
  for (const FieldDescriptor* field : fields) {
    if (field->is_repeated()) items += reflection.FieldSize(message, field);
    if (field->type() != FieldDescriptor::TYPE_MESSAGE) continue;
    if (!field->is_repeated()) items += CountItems(reflection.GetMessage(message, field));
    for (int i = 0; field->is_repeated() && i < reflection.FieldSize(message, field); ++i)
      items += CountItems(reflection.GetRepeatedMessage(message, field, i));
  }
  return items;
}

Status CheckSize(const v1::Graph& graph, const ProgramLimits& limits) {
  if (int64_t{graph.inputs_size()} + graph.nodes_size() + graph.outputs_size() > limits.max_nodes)
    return PastLimit("the graph has more than {} inputs, nodes and outputs (--max-nodes)", limits.max_nodes);
  if (graph.ByteSizeLong() > limits.max_bytes) {
    return PastLimit(
        "the graph is past the limit of {} bytes (--max-program-bytes): pass large constants as inputs",
        limits.max_bytes);
  }
  if (CountItems(graph) > limits.max_steps) {
    return PastLimit("the graph's lists have more than {} items (--max-steps): use a constant for a long one",
                     limits.max_steps);
  }
  return OkStatus();
}

class GraphProgram : public Program {
 public:
  GraphProgram(const v1::Graph& message, const ProgramLimits& limits)
      : Program(limits), message_(std::make_shared<const v1::Graph>(message)) {}

  Status Check() const {
    BITLATHE_TRY(CheckFieldsAreKnown(*message_));
    Names defined;
    for (const v1::GraphInput& input : message_->inputs())
      BITLATHE_TRY(At(fmt::format("input '{}'", input.name()), CheckInput(input, defined)));
    for (int i = 0; i < message_->nodes_size(); ++i)
      BITLATHE_TRY(At(PlaceOf(i), CheckNode(message_->nodes(i), defined)));
    if (message_->outputs().empty())
      return InvalidArgument("the graph has no outputs: name at least one node in `outputs`");
    Names outputs;
    for (const v1::GraphOutput& output : message_->outputs()) {
      const std::string place = fmt::format("output '{}'", OutputName(output));
      BITLATHE_TRY(At(place, CheckFieldsAreKnown(output)));
      BITLATHE_TRY(At(place, CheckReference(output.node(), defined)));
      BITLATHE_TRY(At(place, Define(OutputName(output), outputs)));
    }
    return OkStatus();
  }

  std::vector<std::string> input_names() const override {
    std::vector<std::string> names;
    for (const v1::GraphInput& input : message_->inputs()) names.push_back(input.name());
    return names;
  }

  int64_t memory_bytes() const override { return static_cast<int64_t>(message_->SpaceUsedLong()); }

 private:
  Status Build(Context& context, std::span<const Argument> arguments) const override {
    BITLATHE_ASSIGN(NamedValues named, BindInputs(context, arguments));
    for (int i = 0; i < message_->nodes_size(); ++i) {
      const std::string place = PlaceOf(i);
      context.place = {place};
      BITLATHE_TRY(At(place, AddNode(context, message_->nodes(i), named)));
    }
    for (const v1::GraphOutput& output : message_->outputs()) {
      BITLATHE_TRY(AddResult(context, OutputName(output), named.at(output.node())));
    }
    return OkStatus();
  }

  std::string PlaceOf(int index) const {
    const v1::Node& node = message_->nodes(index);
    const v1::SourceLocation& location = node.location();
    if (!location.file().empty()) return Place{location.file(), location.line(), location.column()}.Text();
    return node.names().empty() ? fmt::format("node {}", index)
                                : fmt::format("node {} ('{}')", index, node.names(0));
  }

  StatusOr<NamedValues> BindInputs(Context& context, std::span<const Argument> arguments) const {
    BITLATHE_ASSIGN(const Values arrays, context.AddInputs(arguments));
    std::map<std::string_view, size_t> unclaimed;
    for (size_t i = 0; i < arguments.size(); ++i) unclaimed[arguments[i].name] = i;
    NamedValues named;
    for (const v1::GraphInput& input : message_->inputs()) {
      const auto given = unclaimed.extract(input.name());
      if (!given) return InvalidArgument("the input '{}' of the graph is missing", input.name());
      BITLATHE_TRY(CheckArgument(input, arguments[given.mapped()].type()));
      BITLATHE_ASSIGN(named[input.name()], RowMajorCopy(context, arrays[given.mapped()]));
    }
    if (!unclaimed.empty()) return InvalidArgument("the graph has no input '{}'", unclaimed.begin()->first);
    return named;
  }

  Status AddNode(Context& context, const v1::Node& node, NamedValues& named) const {
    BITLATHE_ASSIGN(const Values results, EvaluateNode(context, node, named, message_));
    if (results.size() != node.names_size()) {
      return InvalidArgument("the operation has {} results, but `names` has {}", results.size(),
                             node.names_size());
    }
    for (int i = 0; i < node.names_size(); ++i) named[node.names(i)] = results[i];
    return OkStatus();
  }

  std::shared_ptr<const v1::Graph> message_;
};

}  // namespace
}  // namespace bitlathe::frontend

namespace bitlathe {

StatusOr<std::shared_ptr<const Program>> ReadGraphMessage(const v1::Graph& message,
                                                          const ProgramLimits& limits) {
  BITLATHE_TRY(frontend::CheckSize(message, limits));
  auto program = std::make_shared<frontend::GraphProgram>(message, limits);
  BITLATHE_TRY(program->Check());
  return program;
}

}  // namespace bitlathe
