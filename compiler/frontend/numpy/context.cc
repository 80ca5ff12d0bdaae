#include "compiler/frontend/numpy/context.h"

#include <algorithm>
#include <map>
#include <set>

#include "compiler/eval/interpreter.h"
#include "compiler/frontend/limits.h"
#include "compiler/frontend/numpy/array.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// Computing this many elements counts as one step.
constexpr int64_t kElementsPerStep = 16;

// In elements computed, counting a shared operand once for each use.
constexpr int64_t kSmallConstantCost = 1 << 14;

}  // namespace

std::string Place::Text() const {
  if (line <= 0) return std::string(source);
  if (column <= 0) return fmt::format("{}:{}", source, line);
  return fmt::format("{}:{}:{}", source, line, column);
}

StatusOr<Values> Context::AddInputs(std::span<const Argument> arguments) {
  arguments_ = arguments;
  decides_shape_.assign(arguments.size(), false);
  std::set<std::string_view> names;
  Values inputs;
  for (const auto& [name, value] : arguments) {
    if (!names.insert(name).second) return InvalidArgument("the input '{}' is given twice", name);
    if (Status valid = CheckShape(value.shape()); !valid.ok()) {
      return InvalidArgument("input '{}': {}", name, std::string(valid.message()));
    }
    inputs.emplace_back(NewResult(*this, graph.AddInput(name, value.type())));
  }
  return inputs;
}

Specialization Context::Finish() && {
  Specialization result{.graph = std::move(graph)};
  for (int index = 0; index < decides_shape_.size(); ++index) {
    if (decides_shape_[index]) result.shape_deciding.push_back(index);
  }
  return result;
}

Status Context::Spend(int64_t steps) {
  steps_ += std::min(steps, kMaxSteps + 1);
  if (steps_ > kMaxSteps) {
    return InvalidArgument(
        "the program takes more than {} steps to unroll: work on whole arrays, not on their elements in a "
        "loop",
        kMaxSteps);
  }
  if (graph.size() > kMaxNodes) {
    return InvalidArgument(
        "the program unrolls to more than {} nodes: work on whole arrays, not on their elements in a loop",
        kMaxNodes);
  }
  return OkStatus();
}

Status Context::AdmitInput(int index, Purpose purpose) {
  const auto& [name, value] = arguments_[index];
  if (purpose == Purpose::kCondition && !value.shape().empty()) {
    return InvalidArgument(
        "a condition must be known at compile time, but this one depends on the data of input '{}': choose "
        "between values with np.where",
        name);
  }
  if (value.type().element_count() > kMaxSmallInputElements) {
    return InvalidArgument(
        "this value is needed at compile time, but depends on the bulk data of input '{}', {}: use literals, "
        "shapes or inputs of at most {} elements, or bl.dynamic_slice for a window that moves",
        name, ToString(value.type()), kMaxSmallInputElements);
  }
  if (value.data() == nullptr && value.type().element_count() > 0) {
    return InvalidArgument(
        "the value of input '{}' decides a shape, so its type is not enough: give its data", name);
  }
  decides_shape_[index] = true;
  return OkStatus();
}

StatusOr<Tensor> Context::Known(NodeId node, Purpose purpose) {
  if (graph[node].op == Op::kConstant) return graph[node].as<ConstantAttrs>().value;

  // Copying out what the node depends on keeps the cost apart from the size of the whole graph.
  std::map<NodeId, NodeId> copies = {{node, 0}};
  int64_t steps = 0;
  for (std::vector<NodeId> pending = {node}; !pending.empty();) {
    const Node& next = graph[pending.back()];
    pending.pop_back();
    if (next.op == Op::kInput) BITLATHE_TRY(AdmitInput(next.as<InputAttrs>().index, purpose));
    steps += std::min(1 + next.type.element_count() / kElementsPerStep, kMaxSteps);
    for (NodeId operand : next.operands) {
      if (copies.emplace(operand, 0).second) pending.push_back(operand);
    }
  }
  BITLATHE_TRY(Spend(steps));

  Graph part;
  std::vector<Tensor> inputs;
  for (auto& [original, copy] : copies) {
    const Node& source = graph[original];
    if (source.op == Op::kInput) {
      inputs.push_back(arguments_[source.as<InputAttrs>().index].value);
      copy = part.AddInput("", source.type);
      continue;
    }
    NodeIds operands;
    for (NodeId operand : source.operands) operands.push_back(copies.at(operand));
    copy = part.Clone(source, std::move(operands));
  }
  return InterpretNode(part, copies.at(node), inputs);
}

bool Context::IsSmallConstant(NodeId node) {
  constexpr int64_t kTooMuch = kSmallConstantCost + 1;
  while (constant_cost_.size() <= node) {
    const Node& next = graph[static_cast<NodeId>(constant_cost_.size())];
    int64_t cost = next.op == Op::kInput ? kTooMuch : 1 + next.type.element_count();
    for (NodeId operand : next.operands) cost += constant_cost_[operand];
    constant_cost_.push_back(std::min(cost, kTooMuch));
  }
  return constant_cost_[node] <= kSmallConstantCost;
}

Collection* Context::Collect(Collection::Kind kind, Values items, Values keys) {
  return Own(Collection{kind, std::move(items), std::move(keys)});
}

Value Context::IntegerTuple(const Dims& integers) { return Tuple(Values(integers.begin(), integers.end())); }

std::string_view Context::Text(std::string text) { return *Own(std::move(text)); }

}  // namespace bitlathe::frontend
