// The one node type of the core IR.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <variant>

#include "compiler/base/tensor.h"
#include "compiler/ir/op.h"
#include "compiler/ir/view.h"

namespace bitlathe {

// A node's position in its graph. Operands come before their users.
using NodeId = int32_t;
using NodeIds = absl::InlinedVector<NodeId, 3>;

// kInput: the position among the graph's inputs.
struct InputAttrs {
  int index;
  bool operator==(const InputAttrs&) const = default;
};

// kConstant: row-major, with bools as 0 or 1. Compared by content.
struct ConstantAttrs {
  Tensor value;
  bool operator==(const ConstantAttrs& other) const;
};

// kConcat, kGather.
struct AxisAttrs {
  int axis;
  bool operator==(const AxisAttrs&) const = default;
};

// kRequire: the inclusive range, and the failure's text on either side of the offending value.
struct RequireAttrs {
  int64_t low;
  int64_t high;
  std::string before;  // "lut.py:5:12: index "
  std::string after;   // " is out of bounds for axis 0 with size 4"

  bool Admits(DType type, Bits bits) const;
  Status Failure(DType type, Bits bits) const;
  bool operator==(const RequireAttrs&) const = default;
};

// kReduce: ascending axes, which the result drops. It starts from ReductionStart.
struct ReduceAttrs {
  Op combine;  // kAdd, kMul, kMin, kMax, kAnd, kOr or kXor.
  Dims axes;
  bool operator==(const ReduceAttrs&) const = default;
};

// kScan.
struct ScanAttrs {
  Op combine;  // As for kReduce.
  int axis;
  bool operator==(const ScanAttrs&) const = default;
};

// kScatter.
struct ScatterAttrs {
  std::optional<Op> combine;  // As for kReduce. Without one, the last update to a place stays.
  int axis;
  bool operator==(const ScatterAttrs&) const = default;
};

// kTopK: k is the result's last extent.
struct TopKAttrs {
  bool largest;
  bool operator==(const TopKAttrs&) const = default;
};

// A View belongs to kView, and to kUpdate, where it is the window of the first operand to write.
using Attrs = std::variant<std::monostate, InputAttrs, ConstantAttrs, View, AxisAttrs, RequireAttrs,
                           ReduceAttrs, ScanAttrs, ScatterAttrs, TopKAttrs>;

struct Node {
  Op op;
  TensorType type;
  NodeIds operands;
  Attrs attrs;

  DType dtype() const { return type.dtype; }
  const Shape& shape() const { return type.shape; }

  template <typename T>
  const T& as() const {
    return std::get<T>(attrs);
  }

  bool operator==(const Node&) const = default;
};

size_t Hash(const Node& node);

}  // namespace bitlathe
