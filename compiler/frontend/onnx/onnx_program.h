// An ONNX model as a Program. `model` is the bytes of an .onnx file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "compiler/frontend/program.h"

namespace bitlathe {

// A model that needs what Bitlathe lacks is refused with the whole list.
StatusOr<std::shared_ptr<const Program>> ReadOnnxModel(std::string_view model,
                                                       const ProgramLimits& limits = {});

// The model, with the tensors that it keeps in files beside `path` inside it. No other folder is read.
StatusOr<std::string> WithExternalData(std::string model, const std::string& path, int64_t max_bytes);

// An input or output, as far as the model declares it.
struct OnnxPort {
  std::string name;
  std::optional<DType> dtype;
  std::optional<Dims> shape;   // An open extent is -1.
  bool has_four_bits = false;  // Each element is in the low half of a byte.
};

struct OnnxInterface {
  std::vector<OnnxPort> inputs;  // Without those that have an initializer as a default.
  std::vector<OnnxPort> outputs;
};

// Refuses the same models as ReadOnnxModel.
StatusOr<OnnxInterface> DescribeOnnxModel(std::string_view model, const ProgramLimits& limits = {});

}  // namespace bitlathe
