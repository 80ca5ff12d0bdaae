#include "client/cpp/call.h"

#include <algorithm>

#include "client/cpp/new_node.h"
#include "proto/convert.h"

namespace bitlathe::expr {
namespace {

bool IsLeftOut(const Value& value) { return value.message.value_case() == v1::Argument::VALUE_NOT_SET; }

// An item that is left out is None, as in the slice `1:`.
Value Sequence(v1::Arguments* (v1::Argument::*kind)(), const std::vector<Value>& items) {
  Value sequence;
  v1::Arguments& message = *(sequence.message.*kind)();
  for (const Value& item : items) {
    *message.add_items() = IsLeftOut(item) ? Value(std::nullopt).message : item.message;
    sequence.graphs.insert(sequence.graphs.end(), item.graphs.begin(), item.graphs.end());
  }
  return sequence;
}

Expr AddCall(std::shared_ptr<GraphState> graph, std::string_view function,
             std::initializer_list<Value> arguments, std::initializer_list<Keyword> keywords,
             Location caller) {
  v1::Call call;
  call.set_function(std::string(function));
  std::vector<std::shared_ptr<GraphState>> graphs;
  const auto pass = [&](const Value& value, v1::Argument* slot) {
    *slot = value.message;
    graphs.insert(graphs.end(), value.graphs.begin(), value.graphs.end());
  };
  for (const Value& argument : arguments) pass(argument, call.add_arguments());
  for (const auto& [name, value] : keywords) {
    if (IsLeftOut(value)) continue;
    v1::Keyword& keyword = *call.add_keywords();
    keyword.set_name(std::string(name));
    pass(value, keyword.mutable_value());
  }
  if (graph == nullptr && !graphs.empty()) graph = graphs.front();
  NewNode node(std::move(graph), caller);
  for (const auto& used : graphs) node.Admit(used);
  *node->mutable_call() = std::move(call);
  return node.Result();
}

}  // namespace

Value::Value(const Operand& operand) {
  const v1::Operand& given = operand.message;
  switch (given.value_case()) {
    case v1::Operand::kNode: message.set_node(given.node()); break;
    case v1::Operand::kInteger: message.set_integer(given.integer()); break;
    case v1::Operand::kLargeInteger: message.set_large_integer(std::to_string(given.large_integer())); break;
    case v1::Operand::kReal: message.set_real(given.real()); break;
    case v1::Operand::kBoolean: message.set_boolean(given.boolean()); break;
    case v1::Operand::VALUE_NOT_SET: break;
  }
  if (operand.graph != nullptr) graphs.push_back(operand.graph);
}

Value::Value(const char* text) { message.set_text(text); }
Value::Value(const std::string& text) { message.set_text(text); }
Value::Value(DType dtype) { message.set_dtype(ToMessage(dtype)); }
Value::Value(std::nullopt_t /*none*/) { message.mutable_none(); }

Value::Value(Marker marker) {
  if (marker == kNewAxis) {
    message.mutable_none();
  } else {
    message.mutable_ellipsis();
  }
}

Value::Value(const Range& slice)
    : Value(Sequence(&v1::Argument::mutable_slice,
                     {Value(slice.start), Value(slice.stop), Value(slice.step)})) {}

Value::Value(std::initializer_list<Value> tuple) : Value(Tuple(tuple)) {}
Value::Value(const Dims& tuple) : Value(Tuple(std::vector<Value>(tuple.begin(), tuple.end()))) {}
Value::Value(const std::vector<Expr>& tuple) : Value(Tuple(std::vector<Value>(tuple.begin(), tuple.end()))) {}

Value Value::Tuple(const std::vector<Value>& items) { return Sequence(&v1::Argument::mutable_tuple, items); }
Value Value::List(const std::vector<Value>& items) { return Sequence(&v1::Argument::mutable_list, items); }

Expr Call(std::string_view function, std::initializer_list<Value> arguments,
          std::initializer_list<Keyword> keywords, Location caller) {
  return AddCall(nullptr, function, arguments, keywords, caller);
}

Expr Call(GraphBuilder& builder, std::string_view function, std::initializer_list<Value> arguments,
          std::initializer_list<Keyword> keywords, Location caller) {
  return AddCall(builder.graph(), function, arguments, keywords, caller);
}

std::vector<Expr> Unpack(const Expr& first, int count) {
  GraphState& graph = *first.graph();
  auto& nodes = *graph.message.mutable_nodes();
  const auto node = std::find_if(nodes.rbegin(), nodes.rend(), [&](const v1::Node& candidate) {
    return candidate.has_call() && candidate.names(0) == first.name();
  });
  if (node == nodes.rend()) throw std::invalid_argument("Unpack needs the result of a call");
  std::vector<Expr> results;
  for (int i = 0; i < count; ++i)
    results.emplace_back(first.graph(), i < node->names_size() ? node->names(i) : graph.NameResult(*node));
  return results;
}

}  // namespace bitlathe::expr
