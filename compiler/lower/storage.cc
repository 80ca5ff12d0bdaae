#include "compiler/lower/storage.h"

#include <algorithm>

#include "compiler/lower/materialize.h"

namespace bitlathe {

Storage::Storage(const Graph& graph, std::span<const Dims> input_strides, std::vector<Buffer>* buffers)
    : graph_(graph), input_strides_(input_strides), buffers_(*buffers), reasons_(ChooseMaterialized(graph)) {
  BITLATHE_CHECK(buffers_.empty() && input_strides.size() == graph.inputs().size());
  for (int port = 0; const auto& [name, node] : graph.inputs()) {
    AddBuffer({.kind = Buffer::Kind::kInput, .type = graph[node].type, .name = name, .port = port++});
  }
  for (int port = 0; const auto& [name, node] : graph.outputs()) {
    const int buffer =
        AddBuffer({.kind = Buffer::Kind::kOutput, .type = graph[node].type, .name = name, .port = port++});
    // Looping over the shape before a final reshape needs no division.
    const NodeId root = WithoutReshapes(node);
    const bool is_stored = !reasons_[root].empty();
    const bool is_home = is_stored && homes_.try_emplace(root, buffer).second;
    roots_.push_back({root, buffer, is_stored && !is_home});
  }
  std::ranges::reverse(roots_);
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (NodeId operand : graph[id].operands) rereads_outputs_ |= homes_.contains(operand);
  }
  for (NodeId check : graph.checks()) RowMajorBuffer(check, "it tests indices that no output may read");
}

std::optional<Storage::Home> Storage::Find(NodeId id) {
  const Node& node = graph_[id];
  if (reasons_[id].empty()) {
    return node.op == Op::kInput || node.op == Op::kConstant ? std::optional(Leaf(id)) : std::nullopt;
  }
  if (!homes_.contains(id)) {
    homes_[id] = AddBuffer({.kind = Buffer::Kind::kTemporary,
                            .type = node.type,
                            .name = fmt::format("{}_{}", Info(node.op).name, id),
                            .reason = std::string(reasons_[id])});
    roots_.push_back({id, homes_[id], false});
  }
  return RowMajorHome(id);
}

Storage::Home Storage::Leaf(NodeId id) {
  const Node& node = graph_[id];
  if (node.op == Op::kInput) {
    const int port = node.as<InputAttrs>().index;
    return {port, {node.shape(), input_strides_[port]}};
  }
  if (!homes_.contains(id)) {
    homes_[id] = AddBuffer({.kind = Buffer::Kind::kConstant,
                            .type = node.type,
                            .name = fmt::format("constant_{}", id),
                            .constant = node.as<ConstantAttrs>().value});
  }
  return RowMajorHome(id);
}

Storage::Home Storage::RowMajorHome(NodeId node) const {
  return {homes_.at(node), Layout::RowMajor(graph_[node].shape(), ByteSize(graph_[node].dtype()))};
}

int Storage::RowMajorBuffer(NodeId node, std::string_view reason) {
  node = WithoutReshapes(node);
  Store(node, reason);
  return Find(node).value().buffer;
}

bool Storage::Store(NodeId node, std::string_view reason) {
  if (!reasons_[node].empty() || IsRowMajorLeaf(node)) return false;
  reasons_[node] = reason;
  return true;
}

std::optional<Storage::Root> Storage::TakeRoot() {
  if (roots_.empty()) return std::nullopt;
  const Root root = roots_.back();
  roots_.pop_back();
  return root;
}

int Storage::AddBuffer(Buffer buffer) {
  buffers_.push_back(std::move(buffer));
  return static_cast<int>(buffers_.size()) - 1;
}

NodeId Storage::WithoutReshapes(NodeId node) const {
  while (graph_[node].op == Op::kReshape) node = graph_[node].operands[0];
  return node;
}

bool Storage::IsRowMajorLeaf(NodeId id) const {
  const Node& node = graph_[id];
  if (node.op != Op::kInput) return node.op == Op::kConstant;
  return Tensor(node.type, input_strides_[node.as<InputAttrs>().index], nullptr, nullptr).IsRowMajor();
}

}  // namespace bitlathe
