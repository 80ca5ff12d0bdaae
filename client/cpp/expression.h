// Writes a Graph message as C++ expressions.
//
//     expr::GraphBuilder builder;
//     const expr::Expr packed = builder.Input("packed", DType::kUint8);
//     builder.Output("nibbles", Reshape(expr::Stack({packed & 15, packed >> 4}, -1), {-1}));
//     StatusOr<v1::Graph> graph = builder.Build();
//
// Each function is the NumPy or `bl` function of the same name; graph.proto has the details. C++
// numbers are weak, as Python's are. The server checks types and shapes, and its refusals cite the
// C++ line that made the node.
//
// These are the operations that have typed nodes. library.h has every function of the library.
#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <source_location>
#include <string>
#include <utility>
#include <vector>

#include "bitlathe/v1/graph.pb.h"
#include "compiler/base/tensor.h"

namespace bitlathe::expr {

using Location = std::source_location;
using Axis = std::optional<int>;  // Where it is absent, the array is flattened.
using MaybeType = std::optional<DType>;

struct GraphState;
struct Subscripts;

// An input, or a result of a node. It is cheap to copy, and keeps its graph alive.
class Expr {
 public:
  Expr(std::shared_ptr<GraphState> graph, std::string name)
      : graph_(std::move(graph)), name_(std::move(name)) {}

  const std::shared_ptr<GraphState>& graph() const { return graph_; }
  const std::string& name() const { return name_; }

  // x[{kEllipsis, Range(1, -1), 0}], or table[{codes}].
  Expr operator[](const Subscripts& subscripts) const;

 private:
  std::shared_ptr<GraphState> graph_;
  std::string name_;
};

// The types of the parameters below. Each converts implicitly, and notes the caller's line as it does.

// An Expr.
struct Array {
  Array(Expr source, Location caller = Location::current()) : expr(std::move(source)), location(caller) {}

  Expr expr;
  Location location;
};

// An Expr or a number. `{}` is an absent one.
struct Operand {
  Operand() = default;
  Operand(const Expr& source, Location caller = Location::current());
  Operand(double real);
  template <std::integral Integer>
  Operand(Integer integer) {
    if constexpr (std::same_as<Integer, bool>) {
      message.set_boolean(integer);
    } else if (integer > 0 && static_cast<uint64_t>(integer) > INT64_MAX) {
      message.set_large_integer(integer);
    } else {
      message.set_integer(integer);
    }
  }

  v1::Operand message;
  std::shared_ptr<GraphState> graph;
  Location location;
};

// Integers: `{2, -1}`, `{row, 0}` with rank-0 expressions, a Dims, or an Expr of rank 1. `{}` is empty.
struct List {
  List(std::initializer_list<Operand> items);
  List(const Dims& values);
  List(const Expr& vector);

  v1::IndexList message;
  std::vector<std::shared_ptr<GraphState>> graphs;
};

// A List or, by default, NumPy's None.
struct MaybeList {
  MaybeList(std::nullopt_t /*none*/) {}
  MaybeList(std::initializer_list<Operand> items) : list(List(items)) {}
  MaybeList(const Dims& values) : list(values) {}
  MaybeList(const Expr& vector) : list(vector) {}

  std::optional<List> list;
};

// start:stop:step. `Range()` is a whole axis, and `Range({}, {}, -1)` reverses one.
struct Range {
  explicit Range(Operand from = {}, Operand to = {}, Operand by = {})
      : start(std::move(from)), stop(std::move(to)), step(std::move(by)) {}

  Operand start;
  Operand stop;
  Operand step;
};

enum class Marker : uint8_t { kNewAxis, kEllipsis };
using enum Marker;

struct Subscript {
  Subscript(int64_t index);
  Subscript(const Expr& indices);
  Subscript(const Range& range);
  Subscript(Marker marker);

  v1::Subscript message;
  std::vector<std::shared_ptr<GraphState>> graphs;
};

struct Subscripts {
  Subscripts(std::initializer_list<Subscript> list, Location caller = Location::current())
      : items(list), location(caller) {}
  Subscripts(std::vector<Subscript> list, Location caller = Location::current())
      : items(std::move(list)), location(caller) {}

  std::vector<Subscript> items;
  Location location;
};

// Not thread-safe, and nor are its expressions.
class GraphBuilder {
 public:
  GraphBuilder();

  // What is not given is left open, as is an extent of -1.
  Expr Input(const std::string& name, MaybeType dtype = {});
  Expr Input(const std::string& name, MaybeType dtype, const Shape& shape);
  void Output(const std::string& name, const Expr& value);

  Expr Constant(const Tensor& value, Location caller = Location::current());
  Expr Integers(const std::vector<int64_t>& values, MaybeType dtype = {},
                Location caller = Location::current());
  Expr Reals(const std::vector<double>& values, MaybeType dtype = {}, Location caller = Location::current());
  Expr Arange(const Operand& start, const Operand& stop, const Operand& step = {}, MaybeType dtype = {},
              Location caller = Location::current());
  // With the shape `{}` it makes a typed scalar.
  Expr Full(const List& shape, const Operand& value, MaybeType dtype = {},
            Location caller = Location::current());

  // Fails if an expression of another builder was mixed in.
  StatusOr<v1::Graph> Build() const;

  const std::shared_ptr<GraphState>& graph() const { return graph_; }

 private:
  std::shared_ptr<GraphState> graph_;
};

Expr FullLike(const Array& x, const Operand& value, MaybeType dtype = {});
// The shape as an int64 vector, and one extent as a weak integer.
Expr ShapeOf(const Array& x);
Expr Extent(const Array& x, int axis);

// Elementwise. At least one operand must be an Expr; otherwise std::invalid_argument is thrown.
Expr Unary(v1::UnaryOp op, const Array& x, MaybeType dtype = {});
Expr Binary(v1::BinaryOp op, const Operand& x, const Operand& y, MaybeType dtype = {});
std::pair<Expr, Expr> DivMod(const Operand& x, const Operand& y);
Expr Where(const Array& condition, const Operand& x, const Operand& y);
Expr Clip(const Array& x, const Operand& min, const Operand& max);
Expr Round(const Array& x, int decimals = 0);
Expr AsType(const Array& x, DType dtype);

// clang-format off
inline Expr operator-(const Array& x)     { return Unary(v1::UNARY_OP_NEGATIVE, x); }
inline Expr operator+(const Array& x)     { return Unary(v1::UNARY_OP_POSITIVE, x); }
inline Expr operator~(const Array& x)     { return Unary(v1::UNARY_OP_INVERT, x); }
inline Expr LogicalNot(const Array& x)    { return Unary(v1::UNARY_OP_LOGICAL_NOT, x); }
inline Expr Abs(const Array& x)           { return Unary(v1::UNARY_OP_ABSOLUTE, x); }
inline Expr Floor(const Array& x)         { return Unary(v1::UNARY_OP_FLOOR, x); }
inline Expr Ceil(const Array& x)          { return Unary(v1::UNARY_OP_CEIL, x); }
inline Expr Trunc(const Array& x)         { return Unary(v1::UNARY_OP_TRUNC, x); }
inline Expr Rint(const Array& x)          { return Unary(v1::UNARY_OP_RINT, x); }
inline Expr Sqrt(const Array& x)          { return Unary(v1::UNARY_OP_SQRT, x); }
inline Expr Square(const Array& x)        { return Unary(v1::UNARY_OP_SQUARE, x); }
inline Expr Sign(const Array& x)          { return Unary(v1::UNARY_OP_SIGN, x); }
inline Expr HasSignBit(const Array& x)    { return Unary(v1::UNARY_OP_SIGNBIT, x); }
inline Expr IsNan(const Array& x)         { return Unary(v1::UNARY_OP_ISNAN, x); }
inline Expr IsInf(const Array& x)         { return Unary(v1::UNARY_OP_ISINF, x); }
inline Expr IsFinite(const Array& x)      { return Unary(v1::UNARY_OP_ISFINITE, x); }
inline Expr BitwiseCount(const Array& x)  { return Unary(v1::UNARY_OP_BITWISE_COUNT, x); }
inline Expr ByteSwap(const Array& x)      { return Unary(v1::UNARY_OP_BYTESWAP, x); }
inline Expr CountOnes(const Array& x)     { return Unary(v1::UNARY_OP_COUNT_ONES, x); }
inline Expr LeadingZeros(const Array& x)  { return Unary(v1::UNARY_OP_LEADING_ZEROS, x); }
inline Expr TrailingZeros(const Array& x) { return Unary(v1::UNARY_OP_TRAILING_ZEROS, x); }
inline Expr FindFirstSet(const Array& x)  { return Unary(v1::UNARY_OP_FIND_FIRST_SET, x); }
inline Expr ReverseBits(const Array& x)   { return Unary(v1::UNARY_OP_REVERSE_BITS, x); }

// `/` is true division and `%` takes the divisor's sign, as in NumPy.
inline Expr operator+(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_ADD, x, y); }
inline Expr operator-(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_SUBTRACT, x, y); }
inline Expr operator*(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_MULTIPLY, x, y); }
inline Expr operator/(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_DIVIDE, x, y); }
inline Expr operator%(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_REMAINDER, x, y); }
inline Expr operator&(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_BITWISE_AND, x, y); }
inline Expr operator|(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_BITWISE_OR, x, y); }
inline Expr operator^(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_BITWISE_XOR, x, y); }
inline Expr operator<<(const Operand& x, const Operand& y)  { return Binary(v1::BINARY_OP_LEFT_SHIFT, x, y); }
inline Expr operator>>(const Operand& x, const Operand& y)  { return Binary(v1::BINARY_OP_RIGHT_SHIFT, x, y); }
inline Expr operator==(const Operand& x, const Operand& y)  { return Binary(v1::BINARY_OP_EQUAL, x, y); }
inline Expr operator!=(const Operand& x, const Operand& y)  { return Binary(v1::BINARY_OP_NOT_EQUAL, x, y); }
inline Expr operator<(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_LESS, x, y); }
inline Expr operator<=(const Operand& x, const Operand& y)  { return Binary(v1::BINARY_OP_LESS_EQUAL, x, y); }
inline Expr operator>(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_GREATER, x, y); }
inline Expr operator>=(const Operand& x, const Operand& y)  { return Binary(v1::BINARY_OP_GREATER_EQUAL, x, y); }
inline Expr FloorDivide(const Operand& x, const Operand& y) { return Binary(v1::BINARY_OP_FLOOR_DIVIDE, x, y); }
inline Expr Power(const Operand& x, const Operand& y)       { return Binary(v1::BINARY_OP_POWER, x, y); }
inline Expr Minimum(const Operand& x, const Operand& y)     { return Binary(v1::BINARY_OP_MINIMUM, x, y); }
inline Expr Maximum(const Operand& x, const Operand& y)     { return Binary(v1::BINARY_OP_MAXIMUM, x, y); }
inline Expr CopySign(const Operand& x, const Operand& y)    { return Binary(v1::BINARY_OP_COPYSIGN, x, y); }
inline Expr LogicalAnd(const Operand& x, const Operand& y)  { return Binary(v1::BINARY_OP_LOGICAL_AND, x, y); }
inline Expr LogicalOr(const Operand& x, const Operand& y)   { return Binary(v1::BINARY_OP_LOGICAL_OR, x, y); }
inline Expr LogicalXor(const Operand& x, const Operand& y)  { return Binary(v1::BINARY_OP_LOGICAL_XOR, x, y); }
// clang-format on

// Bits.
Expr ViewAs(const Array& x, DType dtype);
Expr PackBits(const Array& x, Axis axis = {}, v1::BitOrder order = v1::BIT_ORDER_BIG);
Expr UnpackBits(const Array& x, Axis axis = {}, const Operand& count = {},
                v1::BitOrder order = v1::BIT_ORDER_BIG);

// Slices. Assign gives a copy of `x` after `x[subscripts] = value`.
Expr Assign(const Array& x, const Subscripts& subscripts, const Operand& value);
std::vector<Expr> Split(const Array& x, int sections, int axis = 0);
std::vector<Expr> ArraySplit(const Array& x, int sections, int axis = 0);
// `pieces` is needed only where the list is one Expr, whose length the builder cannot know.
std::vector<Expr> SplitAt(const Array& x, const List& indices, int axis = 0, std::optional<int> pieces = {});
std::vector<Expr> SplitSizes(const Array& x, const List& sizes, int axis = 0, std::optional<int> pieces = {});
Expr Flip(const Array& x, const MaybeList& axes = std::nullopt);
Expr Roll(const Array& x, const List& shifts, const MaybeList& axes = std::nullopt);
Expr DynamicSlice(const Array& x, const List& starts, const List& lengths,
                  const MaybeList& strides = std::nullopt);
Expr DynamicUpdateSlice(const Array& x, const Expr& update, const List& starts);
Expr OnnxSlice(const Array& x, const List& starts, const List& ends, const MaybeList& axes = std::nullopt,
               const MaybeList& steps = std::nullopt);
Expr Slice(const Array& x, const List& begin, const List& size);

struct SliceMasks {
  int64_t begin = 0;
  int64_t end = 0;
  int64_t ellipsis = 0;
  int64_t new_axis = 0;
  int64_t shrink_axis = 0;
};
Expr StridedSlice(const Array& x, const List& begin, const List& end, const MaybeList& strides = std::nullopt,
                  const SliceMasks& masks = {});

// Shapes.
Expr Reshape(const Array& x, const List& shape);
inline Expr Ravel(const Array& x) { return Reshape(x, {-1}); }
Expr Transpose(const Array& x, const MaybeList& axes = std::nullopt);
Expr SwapAxes(const Array& x, int first, int second);
Expr MoveAxis(const Array& x, const List& source, const List& destination);
Expr Squeeze(const Array& x, const MaybeList& axes = std::nullopt);
Expr ExpandDims(const Array& x, const List& axes);
Expr BroadcastTo(const Array& x, const List& shape);
Expr Tile(const Array& x, const List& repeats);
Expr Repeat(const Array& x, const List& repeats, Axis axis = {});
Expr Pad(const Array& x, const List& before, const List& after, v1::PadMode mode = v1::PAD_MODE_CONSTANT,
         const Operand& value = {});

// With no pieces these throw std::invalid_argument.
Expr Concatenate(const std::vector<Expr>& pieces, int axis = 0, Location caller = Location::current());
Expr Stack(const std::vector<Expr>& pieces, int axis = 0, Location caller = Location::current());
Expr HStack(const std::vector<Expr>& pieces, Location caller = Location::current());
Expr VStack(const std::vector<Expr>& pieces, Location caller = Location::current());
Expr DStack(const std::vector<Expr>& pieces, Location caller = Location::current());

// Look-ups.
Expr Take(const Array& x, const Operand& indices, Axis axis = {}, v1::IndexMode mode = v1::INDEX_MODE_RAISE);
Expr TakeAlongAxis(const Array& x, const Expr& indices, Axis axis);

// Reductions. Without axes they reduce all.
struct ReduceOptions {
  bool keep_dims = false;
  MaybeType dtype;
};
Expr Reduce(v1::ReduceOp op, const Array& x, const MaybeList& axes = std::nullopt,
            const ReduceOptions& options = {});
Expr Sum(const Array& x, const MaybeList& axes = std::nullopt, const ReduceOptions& options = {});
Expr Min(const Array& x, const MaybeList& axes = std::nullopt, const ReduceOptions& options = {});
Expr Max(const Array& x, const MaybeList& axes = std::nullopt, const ReduceOptions& options = {});
Expr Any(const Array& x, const MaybeList& axes = std::nullopt, const ReduceOptions& options = {});
Expr All(const Array& x, const MaybeList& axes = std::nullopt, const ReduceOptions& options = {});
Expr CountNonzero(const Array& x, const MaybeList& axes = std::nullopt, const ReduceOptions& options = {});
Expr ArgMin(const Array& x, Axis axis = {}, const ReduceOptions& options = {});
Expr ArgMax(const Array& x, Axis axis = {}, const ReduceOptions& options = {});
Expr CumulativeSum(const Array& x, Axis axis = {}, MaybeType dtype = {});
// The values, and their indices.
std::pair<Expr, Expr> TopK(const Array& x, const Operand& k, int axis = -1, bool largest = true);

}  // namespace bitlathe::expr
