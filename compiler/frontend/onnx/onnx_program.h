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

// An input or output, as far as the model declares it.
struct OnnxPort {
  std::string name;
  std::optional<DType> dtype;
  std::optional<Dims> shape;  // An open extent is -1.
};

struct OnnxInterface {
  std::vector<OnnxPort> inputs;  // Without those that have an initializer as a default.
  std::vector<OnnxPort> outputs;
};

// Refuses the same models as ReadOnnxModel.
StatusOr<OnnxInterface> DescribeOnnxModel(std::string_view model, const ProgramLimits& limits = {});

}  // namespace bitlathe
