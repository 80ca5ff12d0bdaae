#include "compiler/frontend/numpy/context.h"

#include <algorithm>
#include <limits>
#include <map>
#include <set>

#include "compiler/base/checkpoint.h"
#include "compiler/eval/interpreter.h"
#include "compiler/frontend/cite.h"
#include "compiler/frontend/numpy/compound.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend {
namespace {

// An item of a collection, with the digits that an integer keeps apart.
constexpr int64_t kBytesPerItem = sizeof(Value) + 32;

// In elements computed, counting a shared operand once for each use.
constexpr int64_t kSmallConstantCost = 1 << 14;

int64_t SaturatingSum(int64_t a, int64_t b) {
  return a + std::min(b, std::numeric_limits<int64_t>::max() - a);
}

// Time goes by elements and not by their width, so each counts as the widest. Sorting takes several passes.
int64_t FoldedBytes(const Graph& graph, const Node& node) {
  const bool sorts = node.op == Op::kTopK;
  const int64_t count = (sorts ? graph[node.operands[0]] : node).type.element_count();
  const int64_t weight = sorts ? 64 : 8;
  return std::min(count, std::numeric_limits<int64_t>::max() / weight) * weight;
}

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
  for (const Argument& argument : arguments) {
    const auto& [name, value, big_endian, element, window] = argument;
    if (!names.insert(name).second) return InvalidArgument("the input '{}' is given twice", name);
    if (Status valid = CheckShape(argument.type().shape); !valid.ok()) {
      return InvalidArgument("input '{}': {}", name, std::string(valid.message()));
    }
    NodeId stored = graph.AddInput(name, value.type());
    if (window) stored = graph.Update(graph.Splat(value.dtype(), 0, window->whole), stored, window->part);
    const bool is_swapped = big_endian && ByteSize(value.dtype()) > 1;
    Array* input = NewResult(*this, is_swapped ? graph.SwapBytes(stored) : stored, is_swapped);
    if (!value.IsRowMajor() && !window) input->strides = value.strides();
    inputs.emplace_back(input);
    if (!element.empty()) {
      const StatusOr<const CompoundType*> type = ParseCompoundType(*this, element);
      const StatusOr<CompoundArray*> array = type.ok() ? AsCompound(*this, *input, **type) : type.status();
      if (!array.ok()) return At(fmt::format("input '{}'", name), array.status());
      inputs.back() = *array;
    }
    BITLATHE_TRY(Spend());
  }
  return inputs;
}

void Context::AddOutput(std::string name, NodeId node, std::string element) {
  graph.AddOutput(std::move(name), node);
  output_elements_.push_back(std::move(element));
}

StatusOr<Specialization> Context::Finish() && {
  if (awaited_) AddOutput("size", *awaited_);
  // NumPy checks every index, whatever becomes of the elements that it picks. A measurement leaves those that
  // it does not depend on to the last graph.
  const std::vector<bool> is_checked = awaited_ ? graph.LiveNodes() : std::vector<bool>(graph.size(), true);
  for (NodeId id = 0, end = graph.size(); id < end; ++id) {
    if (graph[id].op != Op::kRequire || !is_checked[id]) continue;
    graph.AddCheck(graph.rank(id) == 0 ? id : graph.Reduce(id, Op::kOr, AllAxes(graph.rank(id))));
  }
  BITLATHE_TRY(Spend(0));
  Specialization result{.graph = std::move(graph),
                        .output_elements = std::move(output_elements_),
                        .is_measurement = awaits_measurement()};
  for (int index = 0; index < decides_shape_.size(); ++index) {
    if (decides_shape_[index]) result.shape_deciding.push_back(index);
  }
  return result;
}

Status Context::Spend(int64_t steps) {
  constexpr std::string_view kAdvice = "work on whole arrays, not on their elements in a loop";
  Checkpoint();
  steps_ = SaturatingSum(steps_, steps);
  if (steps_ > limits_.max_steps) {
    return PastLimit("the program takes more than {} steps to unroll (--max-steps): {}", limits_.max_steps,
                     kAdvice);
  }
  if (graph.size() + std::ssize(graph.outputs()) > limits_.max_nodes) {
    return PastLimit("the program unrolls to more than {} nodes (--max-nodes): {}", limits_.max_nodes,
                     kAdvice);
  }
  if (folded_bytes_ > limits_.max_folded_bytes) {
    return PastLimit(
        "the program works out more than {} bytes of values before it runs (--max-folded-bytes): take shapes "
        "from smaller arrays, and {}",
        limits_.max_folded_bytes, kAdvice);
  }
  return OkStatus();
}

void Context::Hold(int64_t bytes) { folded_bytes_ = SaturatingSum(folded_bytes_, bytes); }

Status Context::AdmitInput(int index, Purpose purpose) {
  const std::string& name = arguments_[index].name;
  const Tensor& value = arguments_[index].value;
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
  for (std::vector<NodeId> pending = {node}; !pending.empty();) {
    const Node& next = graph[pending.back()];
    pending.pop_back();
    if (next.op == Op::kInput) BITLATHE_TRY(AdmitInput(next.as<InputAttrs>().index, purpose));
    Hold(FoldedBytes(graph, next));
    BITLATHE_TRY(Spend(1 + std::ssize(next.operands)));
    for (NodeId operand : next.operands) {
      if (copies.emplace(operand, 0).second) pending.push_back(operand);
    }
  }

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

StatusOr<int64_t> Context::Measure(NodeId size) {
  BITLATHE_CHECK(graph.type(size) == TensorType{DType::kInt64} && graph.outputs().empty());
  const Dependence dependence = DependenceOf(size);
  if (dependence <= Dependence::kScalarInputs ||
      (dependence == Dependence::kSmallInputs && sizes_ == nullptr)) {
    BITLATHE_ASSIGN(const Tensor known, Known(size));
    return static_cast<int64_t>(known.At(0));
  }
  while (std::ssize(facts_) <= size)
    facts_.push_back(FactsOfNode(graph, static_cast<NodeId>(facts_.size()), facts_));
  if (const std::optional<Bits> proved = facts_[size].OnlyValue(DType::kInt64))
    return static_cast<int64_t>(*proved);

  if (sizes_ == nullptr)
    return InvalidArgument(
        "the size of this result depends on the data, and here all sizes must be fixed: use np.where");
  const size_t position = std::ranges::find(measured_, size) - measured_.begin();
  if (position == kMaxMeasurements) {
    return InvalidArgument(
        "the program has more than {} sizes that depend on the data: use np.where or np.bincount",
        kMaxMeasurements);
  }
  if (position == measured_.size()) measured_.push_back(size);
  if (position < sizes_->size()) return (*sizes_)[position];
  awaited_ = size;
  return absl::AbortedError("a size is to be measured");
}

Dependence Context::DependenceOf(NodeId node) {
  while (dependences_.size() <= node) {
    const Node& next = graph[static_cast<NodeId>(dependences_.size())];
    Dependence most = Dependence::kConstants;
    if (next.op == Op::kInput) {
      most = next.shape().empty() ? Dependence::kScalarInputs : Dependence::kSmallInputs;
      if (next.type.element_count() > kMaxSmallInputElements) most = Dependence::kBulkData;
    }
    for (NodeId operand : next.operands) most = std::max(most, dependences_[operand]);
    dependences_.push_back(most);
  }
  return dependences_[node];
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
  Hold((std::ssize(items) + std::ssize(keys)) * kBytesPerItem);
  return Own(Collection{kind, std::move(items), std::move(keys)});
}

Value Context::IntegerTuple(const Dims& integers) { return Tuple(Values(integers.begin(), integers.end())); }

std::string_view Context::Text(std::string text) {
  Hold(std::ssize(text));
  return *Own(std::move(text));
}

}  // namespace bitlathe::frontend
