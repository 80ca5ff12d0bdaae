// Calls any function of the library from the builder. docs/operations.md lists them.
//
//     Call("np.sum", {x}, {{"axis", -1}, {"dtype", DType::kUint16}})    by name
//     np::sum(x, {.axis = -1, .dtype = DType::kUint16})                 the same, from library.h
//     Unpack(np::split(x, 3), 3)                                        several results
//
// In library.h a method such as ".view" is ndarray::view, "np.add.reduce" is np::add_reduce, and a word
// that C++ reserves ends in an underscore.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/cpp/expression.h"

namespace bitlathe::expr {

// A Python value. `{}` is an argument that is left out, and `{a, b}` is a tuple.
struct Value {
  Value() = default;
  Value(const Expr& source) : Value(Operand(source)) {}
  Value(double real) : Value(Operand(real)) {}
  template <std::integral Integer>
  Value(Integer integer) : Value(Operand(integer)) {}
  Value(const char* text);
  Value(const std::string& text);
  Value(DType dtype);
  Value(std::nullopt_t none);
  Value(Marker marker);
  Value(const Range& slice);
  Value(std::initializer_list<Value> tuple);
  Value(const Dims& tuple);
  Value(const std::vector<Expr>& tuple);
  explicit Value(const Operand& operand);

  static Value Tuple(const std::vector<Value>& items);
  // As a subscript, a list picks positions along one axis, and a tuple names several axes.
  static Value List(const std::vector<Value>& items);

  v1::Argument message;
  std::vector<std::shared_ptr<GraphState>> graphs;
};

struct Keyword {
  std::string_view name;
  Value value;
};

// The result, or the first of several. With no Expr among the arguments it throws std::invalid_argument.
Expr Call(std::string_view function, std::initializer_list<Value> arguments,
          std::initializer_list<Keyword> keywords = {}, Location caller = Location::current());

// For a call that takes no Expr, such as np.zeros.
Expr Call(GraphBuilder& builder, std::string_view function, std::initializer_list<Value> arguments,
          std::initializer_list<Keyword> keywords = {}, Location caller = Location::current());

// All the results of a call that has `count` of them, given its first.
std::vector<Expr> Unpack(const Expr& first, int count);

}  // namespace bitlathe::expr
