// A model whose form has been checked, free of protobuf. Types and shapes are checked when it is specialised.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "compiler/frontend/onnx/onnx_program.h"

namespace bitlathe::frontend::onnx {

struct Operator;

// It stays sparse until it is used, so that a small file is small in the program registry too.
struct SparseTensor {
  TensorType type;
  Tensor values;
  std::vector<int64_t> positions;  // Row-major, one for each value.
};

using StoredTensor = std::variant<Tensor, SparseTensor>;

Tensor Dense(const StoredTensor& stored);

// Numbers and lists of numbers are tensors too, since later opsets turned many attributes into inputs.
using Attribute = std::variant<StoredTensor, std::string, DType>;

struct ModelNode {
  struct Input {
    std::string_view name;  // As the operator calls it.
    std::string_view kind;
    std::string value;
  };

  const Operator* op;
  std::string place;  // "node 3 (Slice 'crop')"
  std::vector<Input> inputs;
  std::vector<std::string> outputs;  // One that is not wanted has an empty name.
  std::map<std::string_view, Attribute> attributes;
  bool gives_four_bits = false;
};

// Each name is defined once, and before it is used.
struct Model {
  OnnxInterface interface;
  std::vector<OnnxPort> optional_inputs;  // Each has an initializer as its default.
  std::map<std::string, StoredTensor> initializers;
  std::vector<ModelNode> nodes;
  int64_t memory_bytes = 0;  // Roughly.
};

StatusOr<Model> ReadModel(std::string_view bytes, const ProgramLimits& limits);

}  // namespace bitlathe::frontend::onnx
