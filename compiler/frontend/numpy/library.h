// The NumPy-level operations, by name. Program text and the Graph message both call these.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "compiler/frontend/numpy/coerce.h"

namespace bitlathe::frontend {

class Call;

struct Arguments {
  Values positional;
  std::vector<std::pair<std::string_view, Value>> keywords;
};

// A row of the table.
struct Function {
  // "np.sum", "bl.top_k" or the method ".astype", then any other spellings: "np.max np.amax .max".
  std::string_view names;
  // As in Python: "a: array, axis: axes = None". The kinds are listed at Call. `*name` gathers the
  // remaining positional arguments; unless its kind is `any`, it stands for the only one.
  std::string_view signature;
  std::function<StatusOr<Value>(Call&)> run;
  // For the manual: its types and edge cases.
  std::string summary;

  std::string_view name() const { return names.substr(0, names.find(' ')); }
};

struct Family {
  std::string_view title;
  std::vector<Function> functions;
};

// Each is defined in the file of its name. The prelude adds to them.
Family CreationFamily();
Family ElementwiseFamily();
Family BitsFamily();
Family ShapeFamily();
Family JoinFamily();
Family SliceFamily();
Family StrideTricksFamily();
Family LookUpFamily();
Family ReductionFamily();

std::span<const Family> Library();

bool IsInLibrary(std::string_view name);

// The module "core", which is no part of the library: only the prelude can name it.
Family IntrinsicFamily();
bool IsIntrinsic(std::string_view name);

// Whether functions of the library lie below this path, as with "np.lib".
bool IsLibraryModule(std::string_view path);

// Calls a function that is in the library, or an intrinsic.
StatusOr<Value> Invoke(Context& context, std::string_view name, const Arguments& arguments);

// Invoke comes here with records and complex numbers.
StatusOr<Value> InvokeOverload(Context& context, std::string_view name, const Arguments& arguments);

// Matches arguments to parameters by Python's rules. An entry is empty where none was given.
StatusOr<std::vector<std::optional<Value>>> MatchArguments(std::string_view function,
                                                           std::span<const std::string_view> parameters,
                                                           const Arguments& arguments);

struct Parameter;

// The arguments of one call, each already checked and converted according to its kind. An argument
// may be None if that is its default or its kind ends in `?`; then only `has` and `dtype` apply.
class Call {
 public:
  Context& context;
  Builder& graph;
  std::string_view function;  // As the caller spelled it.

  Call(Context& owner, std::string_view spelling) : context(owner), graph(owner.graph), function(spelling) {}

  Status Bind(const Parameter& parameter, const Value& value);

  bool has(std::string_view name) const { return !value(name).is<None>(); }

  // Any kind. `any` is unconverted, `operand` is an array or a weak number, and `out` is a writable array.
  const Value& value(std::string_view name) const { return Find(name).value; }
  // `array`.
  Array& array(std::string_view name) const { return *value(name).array(); }
  NodeId node(std::string_view name) const { return Find(name).nodes.front(); }
  // `arrays`: a sequence of them, not empty.
  const NodeIds& nodes(std::string_view name) const { return Find(name).nodes; }
  // `int`, and `axis`, which is normalised against the first array.
  int64_t integer(std::string_view name) const { return integers(name).front(); }
  int axis(std::string_view name = "axis") const { return static_cast<int>(integer(name)); }
  // `ints`, `axes`, and `bounds`, which saturate at the ends of int64.
  const Dims& integers(std::string_view name) const { return Find(name).integers; }
  // `bool`.
  bool flag(std::string_view name) const { return value(name).as<bool>(); }
  // `str`.
  std::string_view text(std::string_view name) const { return value(name).as<std::string_view>(); }
  // `dtype`.
  ElementType element_type(std::string_view name, ElementType if_none = {}) const;
  std::optional<DType> dtype(std::string_view name = "dtype") const;

  // All the arguments as Python values, in order; those after a `*name` are keywords. Kinds of several
  // integers give tuples.
  Arguments Converted() const;

  // The array `name` and the parameter `axis`; if that is None, the flattened array and axis 0.
  std::pair<NodeId, int> AlongAxis(std::string_view name) const;

  // Every argument of the kinds `array`, `arrays` and `operand` that is an array.
  std::span<const Array* const> arrays() const { return arrays_; }

  // A new array, laid out as a ufunc's result is. Other functions pass it on to LaidOut.
  // For rank 0 the first is an array and the second a scalar.
  Array* NewLikeArguments(NodeId node, bool big_endian = false) const;
  Array* Result(NodeId node, bool big_endian = false) const;

  // Result, or the array `out` after `node` is stored in it.
  StatusOr<Value> ResultOrOut(NodeId node, std::string_view casting) const;

 private:
  struct Bound {
    const Parameter* parameter;
    Value value;
    NodeIds nodes;
    Dims integers;
  };

  const Bound& Find(std::string_view name) const;
  Status BindArray(Bound& bound, const Value& value);
  Status BindAxes(Bound& bound, const Parameter& parameter);

  std::vector<Bound> bound_;
  std::vector<const Array*> arrays_;
};

}  // namespace bitlathe::frontend
