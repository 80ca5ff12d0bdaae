#include "compiler/frontend/onnx/onnx_program.h"

#include <algorithm>
#include <map>
#include <utility>

#include "compiler/frontend/cite.h"
#include "compiler/frontend/numpy/array.h"
#include "compiler/frontend/onnx/model.h"
#include "compiler/frontend/onnx/operator.h"

namespace bitlathe::frontend::onnx {
namespace {

Status CheckArgument(const OnnxPort& input, const TensorType& type) {
  if (input.dtype && input.dtype != type.dtype) {
    return InvalidArgument("input '{}' is {}, but the model declares {}", input.name, ToString(type),
                           DTypeName(*input.dtype));
  }
  const auto matches = [](int64_t declared, int64_t extent) { return declared == -1 || declared == extent; };
  if (!input.shape || std::ranges::equal(*input.shape, type.shape, matches)) return OkStatus();
  return InvalidArgument("input '{}' is {}, but the model declares the shape {}", input.name, ToString(type),
                         ToString(*input.shape));
}

// One specialisation of a model.
class Lowering {
 public:
  Lowering(const Model& model, Context* context) : model_(model), context_(*context) {}

  Status Run(std::span<const Argument> arguments) && {
    BITLATHE_TRY(BindInputs(arguments));
    for (const ModelNode& node : model_.nodes) BITLATHE_TRY(At(node.place, AddNode(node)));
    for (const OnnxPort& output : model_.interface.outputs) BITLATHE_TRY(AddOutput(output));
    return OkStatus();
  }

 private:
  Status BindInputs(std::span<const Argument> arguments) {
    BITLATHE_ASSIGN(const Values arrays, context_.AddInputs(arguments));
    std::map<std::string_view, const OnnxPort*> declared;
    for (const OnnxPort& input : model_.interface.inputs) declared[input.name] = &input;
    for (const OnnxPort& input : model_.optional_inputs) declared[input.name] = &input;
    for (const Value* array = arrays.data(); const Graph::Port& given : context_.graph.inputs()) {
      const auto found = declared.find(given.name);
      if (found == declared.end()) return InvalidArgument("the model has no input '{}'", given.name);
      BITLATHE_TRY(CheckArgument(*found->second, arguments[array - arrays.data()].type()));
      if (array->array() == nullptr)
        return InvalidArgument("input '{}' is {}, which ONNX has no use for", given.name, Describe(*array));
      NodeId node = array++->array()->node;
      if (found->second->has_four_bits)
        node = context_.graph.ApplyLiteral(Op::kShr, context_.graph.ApplyLiteral(Op::kShl, node, 4), 4);
      values_[found->first] = node;
    }
    for (const OnnxPort& input : model_.interface.inputs) {
      if (!values_.contains(input.name))
        return InvalidArgument("the input '{}' of the model is missing", input.name);
    }
    return OkStatus();
  }

  // An initializer joins the graph when it is first used, unless an input has taken its place.
  NodeId Find(const std::string& name) {
    const auto [entry, is_new] = values_.try_emplace(name);
    if (is_new) entry->second = context_.graph.Constant(Dense(model_.initializers.at(name)));
    return entry->second;
  }

  Status AddNode(const ModelNode& node) {
    context_.place = {node.place};
    NodeCall call(context_, node);
    for (const ModelNode::Input& input : node.inputs) BITLATHE_TRY(call.Bind(input, Find(input.value)));
    BITLATHE_ASSIGN(const NodeIds results, node.op->lower(call));
    if (results.size() != node.outputs.size())
      return InvalidArgument("it gives {} outputs, but names {}", results.size(), node.outputs.size());
    for (size_t i = 0; i < results.size(); ++i) values_[node.outputs[i]] = results[i];
    return context_.Spend();
  }

  // A declared shape is not held against the result: exporters often leave in the one that they traced.
  Status AddOutput(const OnnxPort& output) {
    const NodeId node = Find(output.name);
    if (output.dtype && output.dtype != context_.graph.dtype(node)) {
      return InvalidArgument("output '{}' is {}, but the model declares {}", output.name,
                             ToString(context_.graph.type(node)), DTypeName(*output.dtype));
    }
    context_.AddOutput(output.name, node);
    return OkStatus();
  }

  const Model& model_;
  Context& context_;
  std::map<std::string_view, NodeId> values_;
};

class OnnxProgram : public Program {
 public:
  OnnxProgram(Model model, const ProgramLimits& limits) : Program(limits), model_(std::move(model)) {}

  std::vector<std::string> input_names() const override {
    std::vector<std::string> names;
    for (const OnnxPort& input : model_.interface.inputs) names.push_back(input.name);
    return names;
  }

  int64_t memory_bytes() const override { return model_.memory_bytes; }

 private:
  Status Build(Context& context, std::span<const Argument> arguments) const override {
    return Lowering(model_, &context).Run(arguments);
  }

  Model model_;
};

}  // namespace
}  // namespace bitlathe::frontend::onnx

namespace bitlathe {

StatusOr<std::shared_ptr<const Program>> ReadOnnxModel(std::string_view model, const ProgramLimits& limits) {
  BITLATHE_ASSIGN(frontend::onnx::Model read, frontend::onnx::ReadModel(model, limits));
  return std::make_shared<frontend::onnx::OnnxProgram>(std::move(read), limits);
}

StatusOr<OnnxInterface> DescribeOnnxModel(std::string_view model, const ProgramLimits& limits) {
  BITLATHE_ASSIGN(frontend::onnx::Model read, frontend::onnx::ReadModel(model, limits));
  return std::move(read.interface);
}

}  // namespace bitlathe
