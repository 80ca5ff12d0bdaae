#include "compiler/frontend/onnx/support.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "compiler/frontend/onnx/operator.h"

namespace bitlathe::frontend::onnx {
namespace {

bool IsOnnxDomain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

class Survey {
 public:
  explicit Survey(const pb::ModelProto& model) : opset_(OpsetOf(model)), pending_{&model.graph()} {
    // The bodies of If, Loop and Scan count too, so that the list is whole.
    while (!pending_.empty()) {
      const pb::GraphProto& graph = *pending_.back();
      pending_.pop_back();
      for (const auto& input : graph.input()) Visit(input.type());
      for (const auto& output : graph.output()) Visit(output.type());
      for (const auto& tensor : graph.initializer()) Visit(tensor);
      for (const auto& tensor : graph.sparse_initializer()) Visit(tensor);
      for (const auto& node : graph.node()) Visit(node);
    }
  }

  Status Verdict() const {
    std::string list;
    for (const auto& [heading, items] : missing_) {
      list += fmt::format("{}{}: ", list.empty() ? "" : "; ", heading);
      for (const std::string& item : items) list += (item == *items.begin() ? "" : ", ") + item;
    }
    return list.empty() ? OkStatus() : InvalidArgument("the model needs what Bitlathe lacks: {}", list);
  }

 private:
  void VisitElementType(int64_t code) {
    if (code != pb::TensorProto::UNDEFINED && !FindElementType(code))
      missing_["types"].insert(ElementTypeName(code));
  }

  void Visit(const pb::TypeProto& type) {
    if (type.has_tensor_type()) VisitElementType(type.tensor_type().elem_type());
    if (type.has_sequence_type()) missing_["types"].insert("sequence");
    if (type.has_map_type()) missing_["types"].insert("map");
    if (type.has_optional_type()) missing_["types"].insert("optional");
    if (type.has_sparse_tensor_type()) missing_["types"].insert("sparse tensor");
  }

  void Visit(const pb::TensorProto& tensor) {
    VisitElementType(tensor.data_type());
    if (tensor.data_location() == pb::TensorProto::EXTERNAL)
      missing_["storage"].insert("external data (only the command reads it: save the model as one file)");
    if (tensor.has_segment()) missing_["storage"].insert("tensors in segments");
  }

  void Visit(const pb::SparseTensorProto& tensor) {
    Visit(tensor.values());
    Visit(tensor.indices());
  }

  void Visit(const pb::NodeProto& node) {
    for (const pb::AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) pending_.push_back(&attribute.g());
      for (const pb::GraphProto& graph : attribute.graphs()) pending_.push_back(&graph);
      Visit(attribute.t());
      Visit(attribute.sparse_tensor());
    }
    const std::string name = AsText(node.op_type());
    if (!IsOnnxDomain(node.domain())) {
      missing_["operators"].insert(AsText(node.domain()) + "." + name);
    } else if (const Operator* op = FindOperator(name, opset_)) {
      VisitAttributes(node, *op);
    } else if (FindOperator(name, std::numeric_limits<int64_t>::max()) == nullptr) {
      missing_["operators"].insert(name);
    } else {
      missing_["operators"].insert(fmt::format("{} (not in opset {})", name, opset_));
    }
  }

  // To ignore an attribute that a later opset added would be to compute something else.
  void VisitAttributes(const pb::NodeProto& node, const Operator& op) {
    const std::vector<Formal> formals = ParseFormals(op.attributes);
    for (const pb::AttributeProto& attribute : node.attribute()) {
      const auto formal = std::ranges::find(formals, attribute.name(), &Formal::name);
      if (formal == formals.end()) {
        missing_["attributes"].insert(
            fmt::format("{}.{} in opset {}", op.name, AsText(attribute.name()), opset_));
      } else if (formal->kind == "type" || formal->kind == "typename") {
        VisitElementType(ElementTypeCode(attribute));
      }
    }
  }

  int64_t opset_;
  std::vector<const pb::GraphProto*> pending_;
  std::map<std::string_view, std::set<std::string>> missing_;
};

}  // namespace

int64_t OpsetOf(const pb::ModelProto& model) {
  // Opsets began with version 3 of the format.
  int64_t opset = model.ir_version() == 1 || model.ir_version() == 2 ? 1 : 0;
  for (const pb::OperatorSetIdProto& entry : model.opset_import()) {
    if (IsOnnxDomain(entry.domain())) opset = std::max(opset, entry.version());
  }
  return opset;
}

Status CheckSupport(const pb::ModelProto& model) {
  const auto is_onnx = [](const pb::NodeProto& node) { return IsOnnxDomain(node.domain()); };
  if (OpsetOf(model) == 0 && std::ranges::any_of(model.graph().node(), is_onnx))
    return InvalidArgument("the model does not say which opset it uses: set its `opset_import`");
  return Survey(model).Verdict();
}

}  // namespace bitlathe::frontend::onnx
