// The table of ONNX operators, and what an operator sees of the node that it lowers.
#pragma once

#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/frontend/numpy/library.h"
#include "compiler/frontend/onnx/model.h"

namespace bitlathe::frontend::onnx {

class NodeCall;

// A row of the table. It holds from opset `since` until the operator's next row; versions that only
// admit more element types share one.
struct Operator {
  std::string_view name;
  int since;
  // Each is "name:kind ...". `?` after a kind makes it optional, and `*` repeats the only input.
  // An input is a `T` (all of one type, among `types`), an `index` (any integers), a `bool` or `any`.
  std::string_view inputs;
  // An attribute is an `int`, `ints`, `float`, `floats`, `string`, `tensor`, `sparse`, or an element
  // type as a number (`type`) or by name (`typename`).
  std::string_view attributes;
  TypeSet types;
  StatusOr<NodeIds> (*lower)(NodeCall& call);
};

// Each is defined in the file of its name. An operator's rows are in the order of their opsets.
std::vector<Operator> ElementwiseOperators();
std::vector<Operator> CreationOperators();
std::vector<Operator> ShapeOperators();
std::vector<Operator> SliceOperators();
std::vector<Operator> ReductionOperators();
std::vector<Operator> JobOperators();

// Null if the operator is not supported, or is newer than the opset.
const Operator* FindOperator(std::string_view name, int64_t opset);

// One item of an Operator's `inputs` or `attributes`.
struct Formal {
  std::string_view name;
  std::string_view kind;
  bool optional;
  bool repeats;
};

std::vector<Formal> ParseFormals(std::string_view text);

// A name finds an input or an attribute alike, so one function serves all of an operator's versions.
class NodeCall {
 public:
  Context& context;
  Builder& graph;
  const ModelNode& node;

  NodeCall(Context& owner, const ModelNode& model_node)
      : context(owner), graph(owner.graph), node(model_node) {}

  // Checks the type of an input.
  Status Bind(const ModelNode::Input& formal, NodeId input);

  bool has(std::string_view name) const;

  // An input, or an attribute that holds numbers. The second is for an input that repeats.
  NodeId tensor(std::string_view name) const;
  NodeIds tensors(std::string_view name) const;
  // The first input.
  NodeId data() const { return inputs_.front().second; }

  // Attributes.
  int64_t integer(std::string_view name, int64_t if_absent = 0) const;
  bool flag(std::string_view name, bool if_absent = false) const {
    return integer(name, if_absent ? 1 : 0) != 0;
  }
  std::string_view text(std::string_view name, std::string_view if_absent = "") const;
  DType dtype(std::string_view name) const { return std::get<DType>(node.attributes.at(name)); }

  // The attribute `axis`, normalised against the first input.
  StatusOr<int> Axis(int64_t if_absent) const;

  // A tensor of one element, as rank 0.
  StatusOr<NodeId> Scalar(std::string_view name) const;

  // These need the value now, so the inputs that it depends on decide shapes.
  StatusOr<Dims> KnownIntegers(std::string_view name, Dims if_absent = {}) const;
  StatusOr<int64_t> KnownInteger(std::string_view name) const;

  // Calls the NumPy-level library, and gives its result or results.
  StatusOr<NodeIds> Numpy(std::string_view function, const Arguments& arguments) const;
  Value AsArray(NodeId id) const { return NewArray(context, id); }
  Value AsTuple(const Dims& integers) const { return context.IntegerTuple(integers); }

 private:
  std::vector<std::pair<std::string_view, NodeId>> inputs_;
  std::optional<DType> common_type_;
};

}  // namespace bitlathe::frontend::onnx
