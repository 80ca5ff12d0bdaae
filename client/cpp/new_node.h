// The graph that a builder is writing, and how a node is added to it. Not part of the interface.
#pragma once

#include <stdexcept>
#include <string_view>

#include "client/cpp/expression.h"

namespace bitlathe::expr {

struct GraphState {
  v1::Graph message;
  int results = 0;
  Status status;

  const std::string& NameResult(v1::Node& node) { return *node.add_names() = fmt::format("%{}", results++); }

  // Notes a mistake if `other` is another graph.
  void Admit(const std::shared_ptr<GraphState>& other) {
    if (other != nullptr && other.get() != this)
      status.Update(InvalidArgument("an expression from another GraphBuilder was used in this one"));
  }
};

// Appends a node to a graph. Its methods fill in the fields, leaving out what is absent.
class NewNode {
 public:
  NewNode(std::shared_ptr<GraphState> graph, Location location) : graph_(std::move(graph)) {
    if (graph_ == nullptr) throw std::invalid_argument("an operation needs at least one Expr");
    node_ = graph_->message.add_nodes();
    // The folder is left out, so that a program's id does not depend on where it was built.
    const std::string_view path = location.file_name();
    node_->mutable_location()->set_file(std::string(path.substr(path.rfind('/') + 1)));
    node_->mutable_location()->set_line(static_cast<int>(location.line()));
    node_->mutable_location()->set_column(static_cast<int>(location.column()));
  }
  explicit NewNode(const Array& x) : NewNode(x.expr.graph(), x.location) {}

  v1::Node* operator->() { return node_; }

  // The operation that `select` picks, with its `x` set.
  template <typename Op>
  Op& On(Op* (v1::Node::*select)(), const Array& x) {
    Op& op = *(node_->*select)();
    op.set_x(Name(x.expr));
    return op;
  }

  const std::string& Name(const Expr& value) {
    graph_->Admit(value.graph());
    return value.name();
  }

  void Admit(const std::shared_ptr<GraphState>& other) { graph_->Admit(other); }

  template <typename Op>
  void Set(Op& op, v1::Operand* (Op::*field)(), const Operand& value) {
    graph_->Admit(value.graph);
    if (value.message.value_case() != v1::Operand::VALUE_NOT_SET) *(op.*field)() = value.message;
  }

  template <typename Op>
  void Set(Op& op, v1::IndexList* (Op::*field)(), const List& value) {
    for (const auto& graph : value.graphs) graph_->Admit(graph);
    *(op.*field)() = value.message;
  }

  template <typename Op>
  void Set(Op& op, v1::IndexList* (Op::*field)(), const MaybeList& value) {
    if (value.list) Set(op, field, *value.list);
  }

  template <typename Op>
  void Set(Op& op, const Subscripts& subscripts) {
    for (const Subscript& item : subscripts.items) {
      for (const auto& graph : item.graphs) graph_->Admit(graph);
      *op.add_subscripts() = item.message;
    }
  }

  // Names the node's next result.
  Expr Result() { return {graph_, graph_->NameResult(*node_)}; }

  std::vector<Expr> Results(int count) {
    std::vector<Expr> results;
    for (int i = 0; i < count; ++i) results.push_back(Result());
    return results;
  }

 private:
  std::shared_ptr<GraphState> graph_;
  v1::Node* node_;
};

}  // namespace bitlathe::expr
