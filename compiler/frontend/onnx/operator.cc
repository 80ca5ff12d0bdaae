#include "compiler/frontend/onnx/operator.h"

#include <algorithm>
#include <map>

#include "compiler/frontend/cite.h"
#include "compiler/frontend/numpy/rules.h"

namespace bitlathe::frontend::onnx {

const Operator* FindOperator(std::string_view name, int64_t opset) {
  static const auto& table = *[] {
    auto* rows = new std::multimap<std::string_view, Operator>;
    for (const auto family : {ElementwiseOperators, CreationOperators, ShapeOperators, SliceOperators,
                              ReductionOperators, JobOperators}) {
      for (const Operator& row : family()) rows->emplace(row.name, row);
    }
    return rows;
  }();
  const Operator* found = nullptr;
  for (auto [row, end] = table.equal_range(name); row != end && row->second.since <= opset; ++row)
    found = &row->second;
  return found;
}

std::vector<Formal> ParseFormals(std::string_view text) {
  std::vector<Formal> formals;
  while (!text.empty()) {
    const std::string_view item = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), item.size() + 1));
    const size_t colon = item.find(':');
    const std::string_view kind = item.substr(colon + 1);
    formals.push_back({.name = item.substr(0, colon),
                       .kind = kind.substr(0, kind.find_first_of("?*")),
                       .optional = kind.ends_with('?'),
                       .repeats = kind.ends_with('*')});
  }
  return formals;
}

Status NodeCall::Bind(const ModelNode::Input& formal, NodeId input) {
  inputs_.emplace_back(formal.name, input);
  const DType dtype = graph.dtype(input);
  const auto refuse = [&](std::string_view wanted) {
    return InvalidArgument("`{}` is {}, but must be {}", formal.name, ToString(graph.type(input)), wanted);
  };
  if (formal.kind == "index" && !IsInteger(dtype)) return refuse("of an integer type");
  if (formal.kind == "bool" && dtype != DType::kBool) return refuse("bool");
  if (formal.kind != "T") return OkStatus();
  if (!Contains(node.op->types, dtype))
    return InvalidArgument("{} is not defined for {}: add a Cast", node.op->name, DTypeName(dtype));
  if (common_type_ && common_type_ != dtype)
    return refuse(fmt::format("{} like the input before it: add a Cast", DTypeName(*common_type_)));
  common_type_ = dtype;
  return OkStatus();
}

bool NodeCall::has(std::string_view name) const {
  return node.attributes.contains(name) || !tensors(name).empty();
}

NodeId NodeCall::tensor(std::string_view name) const {
  const NodeIds given = tensors(name);
  return given.empty() ? graph.Constant(Dense(std::get<StoredTensor>(node.attributes.at(name))))
                       : given.front();
}

NodeIds NodeCall::tensors(std::string_view name) const {
  NodeIds given;
  for (const auto& [formal, input] : inputs_) {
    if (formal == name) given.push_back(input);
  }
  return given;
}

int64_t NodeCall::integer(std::string_view name, int64_t if_absent) const {
  if (!has(name)) return if_absent;
  return static_cast<int64_t>(Dense(std::get<StoredTensor>(node.attributes.at(name))).At(0));
}

std::string_view NodeCall::text(std::string_view name, std::string_view if_absent) const {
  return has(name) ? std::get<std::string>(node.attributes.at(name)) : if_absent;
}

StatusOr<int> NodeCall::Axis(int64_t if_absent) const {
  return NormalizeAxis(integer("axis", if_absent), graph.rank(data()));
}

StatusOr<NodeId> NodeCall::Scalar(std::string_view name) const {
  const NodeId value = tensor(name);
  if (graph.count(value) == 1) return graph.Shaped(value, {});
  return InvalidArgument("`{}` is {}, but must have one element", name, ToString(graph.type(value)));
}

StatusOr<Dims> NodeCall::KnownIntegers(std::string_view name, Dims if_absent) const {
  if (!has(name)) return if_absent;
  const NodeId list = tensor(name);
  if (graph.rank(list) > 1)
    return InvalidArgument("`{}` is {}, but must be a list", name, ToString(graph.type(list)));
  // The first versions of Split and Tile take their counts as floats.
  const NodeId integers = IsFloat(graph.dtype(list)) ? graph.Convert(list, DType::kInt64) : list;
  StatusOr<Dims> known = ToIntegers(context, AsArray(integers), Overflow::kSaturate);
  if (!known.ok()) return At(fmt::format("`{}`", name), known.status());
  return known;
}

StatusOr<int64_t> NodeCall::KnownInteger(std::string_view name) const {
  BITLATHE_TRY(Scalar(name).status());
  BITLATHE_ASSIGN(const Dims list, KnownIntegers(name));
  return list.front();
}

StatusOr<NodeIds> NodeCall::Numpy(std::string_view function, const Arguments& arguments) const {
  BITLATHE_ASSIGN(const Value result, Invoke(context, function, arguments));
  NodeIds results;
  for (const Value& item : result.sequence() != nullptr ? *result.sequence() : Values{result}) {
    BITLATHE_ASSIGN(results.emplace_back(), ToNode(context, item));
  }
  return results;
}

}  // namespace bitlathe::frontend::onnx
